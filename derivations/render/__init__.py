"""Expressions and records as LaTeX and as plain text."""
