"""The arguments of the Moreau envelope formulas."""

TABLE = ()
