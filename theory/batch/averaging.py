"""Baselines: server averaging."""

import sympy as sp

from batchrisk.theory.batch.record import Risk
from batchrisk.theory.batch.setting import AVERAGING
from batchrisk.theory.batch.sources import WISHART, published
from batchrisk.theory.batch.symbols import NOISELESS, NOISY, WHOLE_BATCH, b, gamma, nu, p, workers
from batchrisk.theory.core.quantity import Quantity, as_written

SETTING = AVERAGING

_AVERAGING = r"R_{\mathrm{avg}}"


def _mean_of_workers(s: Quantity, noise: sp.Expr) -> sp.Expr:
    """Averaging leaves the workers' common shortfall, and divides their scatter."""
    return (1 - s) ** 2 + (s * (1 - s) + noise) / workers


with as_written():
    share = Quantity("s", "s", 1 / (gamma * workers))
    finite_share = Quantity("s", "s", b / p)

    RISK = Risk(
        Quantity("averaging_risk", _AVERAGING, _mean_of_workers(share, nu * share / (1 - share))),
        "Risk of averaging K workers that each have fewer rows than features",
        published("equation (118)"),
        (gamma * workers > 1,),
        folded=(share,),
    )
    RISK_BELOW = Risk(
        Quantity("averaging_risk_below", _AVERAGING, nu / (workers * (share - 1))),
        "Risk of averaging K workers that each have more rows than features",
        WISHART,
        (gamma * workers < 1,),
        folded=(share,),
    )
    INTERPOLATION = Risk(
        Quantity("averaging_interpolation_risk", _AVERAGING, sp.oo),
        "Risk of averaging workers that each have as many rows as features",
        WISHART,
        (sp.Eq(gamma * workers, 1), NOISY),
    )
    NOISELESS_INTERPOLATION = Risk(
        Quantity("averaging_noiseless_interpolation_risk", _AVERAGING, 0),
        "Risk of averaging workers that each have as many rows as features, without noise",
        WISHART,
        (sp.Eq(gamma * workers, 1), NOISELESS),
    )
    FIXED_BATCH = Risk(
        Quantity("averaging_fixed_batch_risk", _AVERAGING, 1),
        "Risk of averaging batches whose size stays fixed as n grows",
        published("Section 9.1"),
    )
    FINITE_RISK = Risk(
        Quantity(
            "averaging_finite_risk",
            _AVERAGING,
            _mean_of_workers(finite_share, nu * b / (p - b - 1)),
        ),
        "Exact risk of averaging K batches of b rows at a finite size",
        WISHART,
        (p > b + 1, WHOLE_BATCH),
        folded=(finite_share,),
    )
