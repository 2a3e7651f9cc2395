# Generated from theory/ by `make generate`. Do not edit.
# fmt: off
# mypy: no-warn-return-any
"""Baselines: server averaging."""

import numpy as np

from batchrisk.numerics.formulas.compiled import Compiled, Floats, Mask, Value, exceeds, matches


def averaging_risk(gamma: Floats, workers: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Risk of averaging K workers that each have fewer rows than features."""
    s = 1 / (gamma * workers)
    nu = one_minus_xi / xi
    return (1 - s)**2 + (s * (1 - s) + nu * s / (1 - s)) / workers


def _condition_1(gamma: Floats, workers: Floats, xi: Floats, one_minus_xi: Floats) -> Mask:
    """gamma*workers > 1."""
    return exceeds(gamma * workers, 1)


def averaging_risk_below(gamma: Floats, workers: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Risk of averaging K workers that each have more rows than features."""
    nu = one_minus_xi / xi
    s = 1 / (gamma * workers)
    return nu / (workers * (s - 1))


def _condition_2(gamma: Floats, workers: Floats, xi: Floats, one_minus_xi: Floats) -> Mask:
    """gamma*workers < 1."""
    return exceeds(1, gamma * workers)


def averaging_interpolation_risk(gamma: Floats, workers: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Risk of averaging workers that each have as many rows as features."""
    return np.inf


def _condition_3(gamma: Floats, workers: Floats, xi: Floats, one_minus_xi: Floats) -> Mask:
    """gamma*workers = 1."""
    return matches(gamma * workers, 1)


def _condition_4(gamma: Floats, workers: Floats, xi: Floats, one_minus_xi: Floats) -> Mask:
    """xi < 1."""
    return exceeds(one_minus_xi, 0)


def averaging_noiseless_interpolation_risk(gamma: Floats, workers: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Risk of averaging workers that each have as many rows as features, without noise."""
    return 0


def _condition_5(gamma: Floats, workers: Floats, xi: Floats, one_minus_xi: Floats) -> Mask:
    """xi = 1."""
    return matches(0, one_minus_xi)


def averaging_fixed_batch_risk() -> Value:
    """Risk of averaging batches whose size stays fixed as n grows."""
    return 1


def averaging_finite_risk(p: Floats, b: Floats, workers: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Exact risk of averaging K batches of b rows at a finite size."""
    s = b / p
    nu = one_minus_xi / xi
    return (1 - s)**2 + (s * (1 - s) + nu * b / (p - b - 1)) / workers


def _condition_6(p: Floats, b: Floats, workers: Floats, xi: Floats, one_minus_xi: Floats) -> Mask:
    """p > b + 1."""
    return exceeds(p, b + 1)


def _condition_7(p: Floats, b: Floats, workers: Floats, xi: Floats, one_minus_xi: Floats) -> Mask:
    """b whole."""
    return np.asarray(b == np.floor(b))


FORMULAS = (
    Compiled(
        name="averaging_risk",
        status="published",
        source="Stein Ioushua, Hasidim, Shayevitz and Feder, arXiv:2306.08432v3, equation (118) (reconstructed)",
        parameters=("gamma", "workers", "xi"),
        function=averaging_risk,
        conditions=(("gamma*workers > 1", _condition_1),),
    ),
    Compiled(
        name="averaging_risk_below",
        status="classical",
        source="From the moments of the inverse Wishart law; see Mardia et al. (1979)",
        parameters=("gamma", "workers", "xi"),
        function=averaging_risk_below,
        conditions=(("gamma*workers < 1", _condition_2),),
    ),
    Compiled(
        name="averaging_interpolation_risk",
        status="classical",
        source="From the moments of the inverse Wishart law; see Mardia et al. (1979)",
        parameters=("gamma", "workers", "xi"),
        function=averaging_interpolation_risk,
        conditions=(("gamma*workers = 1", _condition_3), ("xi < 1", _condition_4)),
    ),
    Compiled(
        name="averaging_noiseless_interpolation_risk",
        status="classical",
        source="From the moments of the inverse Wishart law; see Mardia et al. (1979)",
        parameters=("gamma", "workers", "xi"),
        function=averaging_noiseless_interpolation_risk,
        conditions=(("gamma*workers = 1", _condition_3), ("xi = 1", _condition_5)),
    ),
    Compiled(
        name="averaging_fixed_batch_risk",
        status="published",
        source="Stein Ioushua, Hasidim, Shayevitz and Feder, arXiv:2306.08432v3, Section 9.1 (reconstructed)",
        parameters=(),
        function=averaging_fixed_batch_risk,
    ),
    Compiled(
        name="averaging_finite_risk",
        status="classical",
        source="From the moments of the inverse Wishart law; see Mardia et al. (1979)",
        parameters=("p", "b", "workers", "xi"),
        function=averaging_finite_risk,
        conditions=(("p > b + 1", _condition_6), ("b whole", _condition_7)),
    ),
)
