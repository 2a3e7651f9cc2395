"""Whether a formula that a user typed is one of ours."""

import sympy as sp

from batchrisk.derivations.engine.decide import Verdict, decide
from batchrisk.derivations.engine.domain import Domain
from batchrisk.derivations.engine.parsing import parse
from batchrisk.theory.batch.model import WIENER
from batchrisk.theory.batch.symbols import SNR_FROM_XI, gamma, n, p, snr, xi
from batchrisk.theory.core.quantity import unfold
from batchrisk.theory.core.record import Record
from batchrisk.theory.symbols import SHORTHANDS, SYMBOLS


def compare_with(record: Record, other: object) -> Verdict:
    """The verdict on `record == other` over the record's domain, in any of the model's terms."""
    expr = unfold(
        parse(other, {**SYMBOLS, **SHORTHANDS, **{own.name: own for own in record.symbols}})
    )
    if not isinstance(expr, sp.Expr):
        raise ValueError(f"the formula must be an expression, not {expr}")
    same = {xi: WIENER.expr} if snr in record.symbols else {snr: SNR_FROM_XI}
    if p not in record.symbols:
        same[p] = gamma * n
    elif n in record.symbols and gamma not in record.symbols:
        same[gamma] = p / n
    return decide(record.expr, "==", expr.xreplace(same), Domain.of(record))
