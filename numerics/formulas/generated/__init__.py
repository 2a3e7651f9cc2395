# Generated from theory/ by `make generate`. Do not edit.
# fmt: off
# mypy: no-warn-return-any
"""Every formula as NumPy code, by name."""

from batchrisk.numerics.formulas.generated import (
    averaging,
    batch_size,
    benign,
    bounds,
    correlated,
    envelopes,
    exact,
    finite,
    generalisation,
    losses,
    min_norm,
    model,
    pieces,
    regularity,
    ridge,
    sharp,
    summaries,
    surrogate,
    variants,
)

_MODULES = (
    averaging,
    batch_size,
    benign,
    bounds,
    correlated,
    envelopes,
    exact,
    finite,
    generalisation,
    losses,
    min_norm,
    model,
    pieces,
    regularity,
    ridge,
    sharp,
    summaries,
    surrogate,
    variants,
)
FORMULAS = {formula.name: formula for module in _MODULES for formula in module.FORMULAS}
