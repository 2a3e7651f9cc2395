"""Baselines: min-norm, on all rows or on some."""

import sympy as sp

from batchrisk.theory.batch.record import Record, Risk
from batchrisk.theory.batch.sources import HASTIE, LEAST_SQUARES, WISHART
from batchrisk.theory.batch.symbols import ABOVE, BELOW, NOISELESS, NOISY, b, gamma, n, nu, p, xi
from batchrisk.theory.core.quantity import Quantity, as_written, substitute, unnamed

_MIN_NORM, _SUBSAMPLED = r"R_{\mathrm{MN}}", r"R_{\mathrm{sub}}"

with as_written():
    BIAS = Risk(
        Quantity("min_norm_bias", r"\mathcal{B}_{\mathrm{MN}}", 1 - 1 / gamma, (gamma - 1) / gamma),
        "Bias of min-norm",
        HASTIE,
        (gamma > 1,),
    )
    NOISE = Risk(
        Quantity("min_norm_noise", r"\mathcal{V}_{\mathrm{MN}}", nu / (gamma - 1)),
        "Excess noise of min-norm",
        HASTIE,
        (gamma > 1,),
    )
    RISK = Risk(
        Quantity("min_norm_risk", _MIN_NORM, BIAS.value + NOISE.value),
        "Risk of min-norm",
        HASTIE,
        (gamma > 1,),
    )
    RISK_BELOW = Risk(
        Quantity("min_norm_risk_below", _MIN_NORM, nu * gamma / (1 - gamma)),
        "Risk of least squares, with more samples than features",
        HASTIE,
        (gamma < 1,),
    )

    FINITE_OVERLAP = Record(
        Quantity("min_norm_finite_overlap", r"o_{\mathrm{MN}}", n / p),
        "Exact overlap of min-norm at a finite size",
        WISHART,
        (p >= n,),
    )
    FINITE_BIAS = Risk(
        Quantity("min_norm_finite_bias", r"\mathcal{B}_{\mathrm{MN}}", 1 - n / p, (p - n) / p),
        "Exact bias of min-norm at a finite size, which is its risk without noise",
        WISHART,
        (p >= n,),
    )
    FINITE_NOISE = Risk(
        Quantity("min_norm_finite_noise", r"\mathcal{V}_{\mathrm{MN}}", nu * n / (p - n - 1)),
        "Exact excess noise of min-norm at a finite size",
        WISHART,
        (p > n + 1,),
    )
    FINITE_RISK = Risk(
        Quantity("min_norm_finite_risk", _MIN_NORM, FINITE_BIAS.value + FINITE_NOISE.value),
        "Exact risk of min-norm at a finite size",
        WISHART,
        (p > n + 1,),
    )
    FINITE_RISK_BELOW = Risk(
        Quantity("min_norm_finite_risk_below", _MIN_NORM, nu * p / (n - p - 1)),
        "Exact risk of least squares at a finite size",
        WISHART,
        (n > p + 1,),
    )
    FINITE_INTERPOLATION = Risk(
        Quantity("min_norm_finite_interpolation_risk", _MIN_NORM, sp.oo),
        "Risk of min-norm when n is within 1 of p",
        WISHART,
        (p <= n + 1, n <= p + 1, NOISY),
    )
    FINITE_RECOVERY = Risk(
        Quantity("min_norm_finite_noiseless_risk", _MIN_NORM, 0),
        "Risk of least squares without noise",
        WISHART,
        (n >= p, NOISELESS),
    )

    SUBSAMPLED = Risk(
        Quantity(
            "subsampled_risk", _SUBSAMPLED, substitute(unnamed(RISK.value), {gamma: gamma * b})
        ),
        "Risk of min-norm on one row in b",
        HASTIE,
        (ABOVE,),
        infinite=b,
    )
    SUBSAMPLED_BELOW = Risk(
        Quantity(
            "subsampled_risk_below",
            _SUBSAMPLED,
            substitute(unnamed(RISK_BELOW.value), {gamma: gamma * b}),
        ),
        "Risk of least squares on one row in b",
        HASTIE,
        (BELOW,),
    )
    BEST_RATIO = Record(
        Quantity("subsampled_best_ratio", r"\gamma^{\star}", 1 / (1 - sp.sqrt(nu))),
        "The ratio above 1 at which min-norm's risk is least",
        HASTIE,
        (2 * xi > 1,),
    )
    BEST_SUBSAMPLED = Risk(
        Quantity("subsampled_best_risk", r"R_{\mathrm{sub}}^{\star}", 2 * sp.sqrt(nu) - nu),
        "Risk of min-norm after dropping rows to reach that ratio",
        HASTIE,
        (2 * xi > 1, gamma <= 1 + gamma * sp.sqrt(nu)),
    )
    BEST_ROWS = Record(
        Quantity("subsampled_best_rows", r"n^{\star}", p - 1 - sp.sqrt(nu * p * (p - 1))),
        "The real number of rows below p - 1 at which min-norm's exact risk is least",
        WISHART,
        (nu * p + 1 < p,),
    )
    ZERO = Risk(
        Quantity("zero_risk", "R_0", 1),
        "Risk of the zero estimate, which sets the unit",
        LEAST_SQUARES,
    )
