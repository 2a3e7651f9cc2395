"""Derivations of the Moreau envelope results."""
