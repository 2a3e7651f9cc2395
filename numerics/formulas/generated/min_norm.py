# Generated from theory/ by `make generate`. Do not edit.
# fmt: off
# mypy: no-warn-return-any
"""Baselines: min-norm, on all rows or on some."""

import numpy as np

from batchrisk.numerics.formulas.compiled import Compiled, Floats, Mask, Value, exceeds, matches


def min_norm_bias(gamma: Floats) -> Value:
    """Bias of min-norm."""
    return (gamma - 1) / gamma


def _condition_1(gamma: Floats) -> Mask:
    """gamma > 1."""
    return exceeds(gamma, 1)


def min_norm_noise(gamma: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Excess noise of min-norm."""
    nu = one_minus_xi / xi
    return nu / (gamma - 1)


def _condition_2(gamma: Floats, xi: Floats, one_minus_xi: Floats) -> Mask:
    """gamma > 1."""
    return exceeds(gamma, 1)


def min_norm_risk(gamma: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Risk of min-norm."""
    min_norm_bias = (gamma - 1) / gamma
    nu = one_minus_xi / xi
    min_norm_noise = nu / (gamma - 1)
    return min_norm_bias + min_norm_noise


def min_norm_risk_below(gamma: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Risk of least squares, with more samples than features."""
    nu = one_minus_xi / xi
    return nu * gamma / (1 - gamma)


def _condition_3(gamma: Floats, xi: Floats, one_minus_xi: Floats) -> Mask:
    """gamma < 1."""
    return exceeds(1, gamma)


def min_norm_finite_overlap(n: Floats, p: Floats) -> Value:
    """Exact overlap of min-norm at a finite size."""
    return n / p


def _condition_4(n: Floats, p: Floats) -> Mask:
    """p >= n."""
    return ~exceeds(n, p)


def min_norm_finite_bias(n: Floats, p: Floats) -> Value:
    """Exact bias of min-norm at a finite size, which is its risk without noise."""
    return (p - n) / p


def min_norm_finite_noise(n: Floats, p: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Exact excess noise of min-norm at a finite size."""
    nu = one_minus_xi / xi
    return nu * n / (p - n - 1)


def _condition_5(n: Floats, p: Floats, xi: Floats, one_minus_xi: Floats) -> Mask:
    """p > n + 1."""
    return exceeds(p, n + 1)


def min_norm_finite_risk(n: Floats, p: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Exact risk of min-norm at a finite size."""
    min_norm_finite_bias = (p - n) / p
    nu = one_minus_xi / xi
    min_norm_finite_noise = nu * n / (p - n - 1)
    return min_norm_finite_bias + min_norm_finite_noise


def min_norm_finite_risk_below(n: Floats, p: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Exact risk of least squares at a finite size."""
    nu = one_minus_xi / xi
    return nu * p / (n - p - 1)


def _condition_6(n: Floats, p: Floats, xi: Floats, one_minus_xi: Floats) -> Mask:
    """n > p + 1."""
    return exceeds(n, p + 1)


def min_norm_finite_interpolation_risk(n: Floats, p: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Risk of min-norm when n is within 1 of p."""
    return np.inf


def _condition_7(n: Floats, p: Floats, xi: Floats, one_minus_xi: Floats) -> Mask:
    """p <= n + 1."""
    return ~exceeds(p, n + 1)


def _condition_8(n: Floats, p: Floats, xi: Floats, one_minus_xi: Floats) -> Mask:
    """n <= p + 1."""
    return ~exceeds(n, p + 1)


def _condition_9(n: Floats, p: Floats, xi: Floats, one_minus_xi: Floats) -> Mask:
    """xi < 1."""
    return exceeds(one_minus_xi, 0)


def min_norm_finite_noiseless_risk(n: Floats, p: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Risk of least squares without noise."""
    return 0


def _condition_10(n: Floats, p: Floats, xi: Floats, one_minus_xi: Floats) -> Mask:
    """n >= p."""
    return ~exceeds(p, n)


def _condition_11(n: Floats, p: Floats, xi: Floats, one_minus_xi: Floats) -> Mask:
    """xi = 1."""
    return matches(0, one_minus_xi)


def subsampled_risk(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Risk of min-norm on one row in b."""
    min_norm_bias = (gamma * b - 1) / (gamma * b)
    nu = one_minus_xi / xi
    min_norm_noise = nu / (gamma * b - 1)
    min_norm_risk = min_norm_bias + min_norm_noise
    return min_norm_risk


def subsampled_risk_at_infinite_b(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    return 1


def _condition_12(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Mask:
    """gamma*b > 1."""
    return exceeds(gamma * b, 1)


def subsampled_risk_below(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Risk of least squares on one row in b."""
    nu = one_minus_xi / xi
    min_norm_risk_below = nu * gamma * b / (1 - gamma * b)
    return min_norm_risk_below


def _condition_13(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Mask:
    """gamma*b < 1."""
    return exceeds(1, gamma * b)


def subsampled_best_ratio(xi: Floats, one_minus_xi: Floats) -> Value:
    """The ratio above 1 at which min-norm's risk is least."""
    nu = one_minus_xi / xi
    return 1 / (1 - np.sqrt(nu))


def _condition_14(xi: Floats, one_minus_xi: Floats) -> Mask:
    """2*xi > 1."""
    return exceeds(2 * xi, 1)


def subsampled_best_risk(gamma: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Risk of min-norm after dropping rows to reach that ratio."""
    nu = one_minus_xi / xi
    return 2 * np.sqrt(nu) - nu


def _condition_15(gamma: Floats, xi: Floats, one_minus_xi: Floats) -> Mask:
    """2*xi > 1."""
    return exceeds(2 * xi, 1)


def _condition_16(gamma: Floats, xi: Floats, one_minus_xi: Floats) -> Mask:
    """gamma <= 1 + gamma*sqrt((1 - xi)/xi)."""
    nu = one_minus_xi / xi
    return ~exceeds(gamma, 1 + gamma * np.sqrt(nu))


def subsampled_best_rows(p: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """The real number of rows below p - 1 at which min-norm's exact risk is least."""
    nu = one_minus_xi / xi
    return p - 1 - np.sqrt(nu * p * (p - 1))


def _condition_17(p: Floats, xi: Floats, one_minus_xi: Floats) -> Mask:
    """(1 - xi)*p/xi + 1 < p."""
    nu = one_minus_xi / xi
    return exceeds(p, nu * p + 1)


def zero_risk() -> Value:
    """Risk of the zero estimate, which sets the unit."""
    return 1


FORMULAS = (
    Compiled(
        name="min_norm_bias",
        status="classical",
        source="Hastie, Montanari, Rosset and Tibshirani, arXiv:1903.08560",
        parameters=("gamma",),
        function=min_norm_bias,
        conditions=(("gamma > 1", _condition_1),),
    ),
    Compiled(
        name="min_norm_noise",
        status="classical",
        source="Hastie, Montanari, Rosset and Tibshirani, arXiv:1903.08560",
        parameters=("gamma", "xi"),
        function=min_norm_noise,
        conditions=(("gamma > 1", _condition_2),),
    ),
    Compiled(
        name="min_norm_risk",
        status="classical",
        source="Hastie, Montanari, Rosset and Tibshirani, arXiv:1903.08560",
        parameters=("gamma", "xi"),
        function=min_norm_risk,
        conditions=(("gamma > 1", _condition_2),),
    ),
    Compiled(
        name="min_norm_risk_below",
        status="classical",
        source="Hastie, Montanari, Rosset and Tibshirani, arXiv:1903.08560",
        parameters=("gamma", "xi"),
        function=min_norm_risk_below,
        conditions=(("gamma < 1", _condition_3),),
    ),
    Compiled(
        name="min_norm_finite_overlap",
        status="classical",
        source="From the moments of the inverse Wishart law; see Mardia et al. (1979)",
        parameters=("n", "p"),
        function=min_norm_finite_overlap,
        conditions=(("p >= n", _condition_4),),
    ),
    Compiled(
        name="min_norm_finite_bias",
        status="classical",
        source="From the moments of the inverse Wishart law; see Mardia et al. (1979)",
        parameters=("n", "p"),
        function=min_norm_finite_bias,
        conditions=(("p >= n", _condition_4),),
    ),
    Compiled(
        name="min_norm_finite_noise",
        status="classical",
        source="From the moments of the inverse Wishart law; see Mardia et al. (1979)",
        parameters=("n", "p", "xi"),
        function=min_norm_finite_noise,
        conditions=(("p > n + 1", _condition_5),),
    ),
    Compiled(
        name="min_norm_finite_risk",
        status="classical",
        source="From the moments of the inverse Wishart law; see Mardia et al. (1979)",
        parameters=("n", "p", "xi"),
        function=min_norm_finite_risk,
        conditions=(("p > n + 1", _condition_5),),
    ),
    Compiled(
        name="min_norm_finite_risk_below",
        status="classical",
        source="From the moments of the inverse Wishart law; see Mardia et al. (1979)",
        parameters=("n", "p", "xi"),
        function=min_norm_finite_risk_below,
        conditions=(("n > p + 1", _condition_6),),
    ),
    Compiled(
        name="min_norm_finite_interpolation_risk",
        status="classical",
        source="From the moments of the inverse Wishart law; see Mardia et al. (1979)",
        parameters=("n", "p", "xi"),
        function=min_norm_finite_interpolation_risk,
        conditions=(("p <= n + 1", _condition_7), ("n <= p + 1", _condition_8), ("xi < 1", _condition_9)),
    ),
    Compiled(
        name="min_norm_finite_noiseless_risk",
        status="classical",
        source="From the moments of the inverse Wishart law; see Mardia et al. (1979)",
        parameters=("n", "p", "xi"),
        function=min_norm_finite_noiseless_risk,
        conditions=(("n >= p", _condition_10), ("xi = 1", _condition_11)),
    ),
    Compiled(
        name="subsampled_risk",
        status="classical",
        source="Hastie, Montanari, Rosset and Tibshirani, arXiv:1903.08560",
        parameters=("gamma", "b", "xi"),
        function=subsampled_risk,
        conditions=(("gamma*b > 1", _condition_12),),
        infinite=("b", subsampled_risk_at_infinite_b),
    ),
    Compiled(
        name="subsampled_risk_below",
        status="classical",
        source="Hastie, Montanari, Rosset and Tibshirani, arXiv:1903.08560",
        parameters=("gamma", "b", "xi"),
        function=subsampled_risk_below,
        conditions=(("gamma*b < 1", _condition_13),),
    ),
    Compiled(
        name="subsampled_best_ratio",
        status="classical",
        source="Hastie, Montanari, Rosset and Tibshirani, arXiv:1903.08560",
        parameters=("xi",),
        function=subsampled_best_ratio,
        conditions=(("2*xi > 1", _condition_14),),
    ),
    Compiled(
        name="subsampled_best_risk",
        status="classical",
        source="Hastie, Montanari, Rosset and Tibshirani, arXiv:1903.08560",
        parameters=("gamma", "xi"),
        function=subsampled_best_risk,
        conditions=(("2*xi > 1", _condition_15), ("gamma <= 1 + gamma*sqrt((1 - xi)/xi)", _condition_16)),
    ),
    Compiled(
        name="subsampled_best_rows",
        status="classical",
        source="From the moments of the inverse Wishart law; see Mardia et al. (1979)",
        parameters=("p", "xi"),
        function=subsampled_best_rows,
        conditions=(("(1 - xi)*p/xi + 1 < p", _condition_17),),
    ),
    Compiled(
        name="zero_risk",
        status="classical",
        source="Least-squares estimation",
        parameters=(),
        function=zero_risk,
    ),
)
