"""`fit`."""

COMMANDS = ()
