"""The experiments of arXiv 2210.12082."""

RECIPES = {}
