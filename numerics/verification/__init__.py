"""Checks of the formulas against mpmath and against simulation."""
