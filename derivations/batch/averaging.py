"""Server averaging, from min-norm's exact risk on each batch."""

import sympy as sp

from batchrisk.derivations.catalogue import derives
from batchrisk.derivations.steps import Script
from batchrisk.theory.batch import averaging, min_norm, model
from batchrisk.theory.batch.symbols import (
    b,
    base_risk,
    gamma,
    n,
    nu,
    overlap,
    p,
    scale,
    scatter,
    workers,
)
from batchrisk.theory.quantity import substitute
from batchrisk.theory.record import Record


@derives(averaging.FINITE_RISK)
def _finite_risk(w: Script) -> None:
    s = averaging.finite_share
    own = w.substitute(
        "Each worker runs min-norm on b rows.",
        min_norm.FINITE_RISK.value,
        {n: b},
        1 - s + nu * b / (p - b - 1),
        name="R_1",
    )
    spread = w.substitute(
        "Its mean is a share of the signal, and the rest of its risk is scatter.",
        model.SCATTER.value,
        {base_risk: own, overlap: s},
        s * (1 - s) + nu * b / (p - b - 1),
        name="v_1",
    )
    at = {overlap: s, scatter: spread, scale: 1}
    w.substitute("The workers are independent.", model.POOLED_RISK.value, at, averaging.FINITE_RISK)


def _limit(record: Record, reason: str, symbol: sp.Symbol, per_feature: sp.Expr) -> None:
    @derives(record)
    def limit(w: Script) -> None:
        exact, at = averaging.FINITE_RISK.value, {symbol: p * per_feature}
        sized = w.substitute(reason, exact, at, substitute(exact.definition, at), name="F_p")
        w.limit("Let p grow.", sized, p, sp.oo, record)


_limit(averaging.RISK, "Fix the number of workers.", b, 1 / (gamma * workers))
_limit(averaging.FIXED_BATCH, "Fix the batch size instead.", workers, 1 / (gamma * b))


@derives(averaging.RISK_BELOW)
def _risk_below(w: Script) -> None:
    own = w.substitute(
        "Each worker runs least squares, which is unbiased.",
        min_norm.RISK_BELOW.value,
        {gamma: gamma * workers},
        nu / (averaging.share - 1),
        name="v_1",
    )
    at = {overlap: 1, scatter: own, scale: 1}
    w.substitute("The workers are independent.", model.POOLED_RISK.value, at, averaging.RISK_BELOW)


def _at_interpolation(record: Record) -> None:
    reason = "Let each worker's rows approach the number of features."
    derives(record)(lambda w: w.limit(reason, averaging.RISK.value, gamma, 1 / workers, record))


_at_interpolation(averaging.INTERPOLATION)
_at_interpolation(averaging.NOISELESS_INTERPOLATION)
