"""Users' arguments, checked."""
