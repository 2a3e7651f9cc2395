"""The losses are definitions, each made of its regimes."""

from collections.abc import Sequence

import sympy as sp

from batchrisk.derivations.catalogue import is_a
from batchrisk.theory.catalogue import records_in
from batchrisk.theory.core.quantity import unfold
from batchrisk.theory.moreau import losses
from batchrisk.theory.moreau.symbols import margin, y, yhat

is_a("a definition", *records_in(losses))


def whole_loss(names: Sequence[str]) -> sp.Expr:
    """The regimes of one loss, joined, in terms of yhat and y."""
    *first, last = (part for part in records_in(losses) if part.name in names)
    cases = [(part.expr, unfold(part.conditions[-1])) for part in first]
    return sp.Piecewise(*cases, (last.expr, True)).xreplace({margin: y * yhat})
