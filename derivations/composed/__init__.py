"""Why each record of the calculus holds."""
