"""Solving, integrating and simulating around the Moreau envelope formulas."""
