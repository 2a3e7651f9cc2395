"""Users' own formulas and derivations: the engine, joined to the papers' symbols and records."""
