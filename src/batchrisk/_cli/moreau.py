"""The `moreau` command group."""

COMMANDS = ()
