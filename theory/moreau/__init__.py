"""Moreau envelope generalisation theory (arXiv 2210.12082)."""
