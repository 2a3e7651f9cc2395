"""The modules that hold records."""

MODULES = ()
