"""Turns the records into NumPy code: `python -m batchrisk.numerics.formulas.codegen`."""
