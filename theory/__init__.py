"""Symbols, and one record per result. No floats and no I/O."""
