"""Batch minimum-norm regression (arXiv 2306.08432) and the results built on it."""
