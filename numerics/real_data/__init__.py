"""Fits to users' data: centring, tuning, diagnostics, and rows that come in pieces."""
