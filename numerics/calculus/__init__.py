"""The reader that gives any covered tree its risk, by composing the records of `theory/composed`.

`walk.py` turns the tree into a `Program`. `numbers.py` evaluates one, and `symbolic.py` writes one
as a formula with its derivation, so the two cannot differ.
"""
