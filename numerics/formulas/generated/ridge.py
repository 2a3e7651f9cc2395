# Generated from theory/ by `make generate`. Do not edit.
# fmt: off
# mypy: no-warn-return-any
"""Baselines: ridge on the summaries."""

import numpy as np

from batchrisk.numerics.formulas.compiled import Compiled, Floats, Mask, Value, exceeds, matches


def ridge_effective_penalty(gamma: Floats, b: Floats, penalty: Floats) -> Value:
    """Effective penalty of ridge."""
    shortfall = 1 - gamma * b
    linear = penalty - shortfall
    root_gap = np.sqrt(linear**2 + 4 * penalty)
    return (np.abs(linear) + linear) / 2 + 2 * penalty / (np.abs(linear) + root_gap)


def _condition_1(gamma: Floats, b: Floats, penalty: Floats) -> Mask:
    """penalty > 0."""
    return exceeds(penalty, 0)


def ridge_risk(gamma: Floats, b: Floats, xi: Floats, penalty: Floats, one_minus_xi: Floats) -> Value:
    """Risk of ridge; without a penalty it is BMN."""
    shortfall = 1 - gamma * b
    linear = penalty - shortfall
    root_gap = np.sqrt(linear**2 + 4 * penalty)
    ridge_effective_penalty = (np.abs(linear) + linear) / 2 + 2 * penalty / (np.abs(linear) + root_gap)
    k = (b - 1) * xi
    denominator = 1 + ridge_effective_penalty + k
    miss = (ridge_effective_penalty - (b - 1) * one_minus_xi) / denominator
    inflation = gamma * b / ((1 + ridge_effective_penalty) * root_gap)
    nu = one_minus_xi / xi
    o = b / denominator
    loss = (nu * b + (o * ridge_effective_penalty)**2) / (1 + k)
    return miss**2 + inflation * loss


def ridge_risk_at_infinite_b(gamma: Floats, b: Floats, xi: Floats, penalty: Floats, one_minus_xi: Floats) -> Value:
    return (gamma * xi + one_minus_xi**2) / (xi * (gamma + xi))


def _condition_2(gamma: Floats, b: Floats, xi: Floats, penalty: Floats, one_minus_xi: Floats) -> Mask:
    """penalty > 0."""
    return exceeds(penalty, 0)


def ridge_best_penalty(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Best penalty for ridge."""
    nu = one_minus_xi / xi
    return gamma * b * nu + (b - 1) * one_minus_xi


def tuned_ridge_risk(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Risk of ridge at its best penalty."""
    nu = one_minus_xi / xi
    ridge_best_penalty = gamma * b * nu + (b - 1) * one_minus_xi
    shortfall = 1 - gamma * b
    linear = ridge_best_penalty - shortfall
    root_gap = np.sqrt(linear**2 + 4 * ridge_best_penalty)
    ridge_effective_penalty = (np.abs(linear) + linear) / 2 + 2 * ridge_best_penalty / (np.abs(linear) + root_gap)
    k = (b - 1) * xi
    return gamma * b * (nu + ridge_effective_penalty / (1 + ridge_effective_penalty)) / (1 + ridge_effective_penalty + k)


def tuned_ridge_risk_at_infinite_b(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    return gamma / (gamma + xi)


def _condition_3(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Mask:
    """xi < 1."""
    return exceeds(one_minus_xi, 0)


def ordinary_ridge_risk(gamma: Floats, b: Floats, xi: Floats, penalty: Floats, one_minus_xi: Floats) -> Value:
    """Risk of ordinary ridge."""
    shortfall = 1 - gamma
    linear = penalty - shortfall
    root_gap = np.sqrt(linear**2 + 4 * penalty)
    ridge_effective_penalty = (np.abs(linear) + linear) / 2 + 2 * penalty / (np.abs(linear) + root_gap)
    denominator = 1 + ridge_effective_penalty
    miss = ridge_effective_penalty / denominator
    inflation = gamma / ((1 + ridge_effective_penalty) * root_gap)
    nu = one_minus_xi / xi
    o = 1 / denominator
    loss = nu + (o * ridge_effective_penalty)**2
    return miss**2 + inflation * loss


def _condition_4(gamma: Floats, b: Floats, xi: Floats, penalty: Floats, one_minus_xi: Floats) -> Mask:
    """b = 1."""
    return matches(b, 1)


def ordinary_tuned_ridge_risk(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Risk of ordinary ridge at its best penalty."""
    nu = one_minus_xi / xi
    ridge_best_penalty = gamma * nu
    shortfall = 1 - gamma
    linear = ridge_best_penalty - shortfall
    root_gap = np.sqrt(linear**2 + 4 * ridge_best_penalty)
    ridge_effective_penalty = (np.abs(linear) + linear) / 2 + 2 * ridge_best_penalty / (np.abs(linear) + root_gap)
    return gamma * (nu + ridge_effective_penalty / (1 + ridge_effective_penalty)) / (1 + ridge_effective_penalty)


def _condition_5(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Mask:
    """b = 1."""
    return matches(b, 1)


FORMULAS = (
    Compiled(
        name="ridge_effective_penalty",
        status="classical",
        source="Hastie, Montanari, Rosset and Tibshirani, arXiv:1903.08560",
        parameters=("gamma", "b", "penalty"),
        function=ridge_effective_penalty,
        conditions=(("penalty > 0", _condition_1),),
    ),
    Compiled(
        name="ridge_risk",
        status="derived",
        source="batchrisk, extending arXiv:1903.08560, which is the classical case b = 1",
        parameters=("gamma", "b", "xi", "penalty"),
        function=ridge_risk,
        conditions=(("penalty > 0", _condition_2),),
        infinite=("b", ridge_risk_at_infinite_b),
    ),
    Compiled(
        name="ridge_best_penalty",
        status="derived",
        source="batchrisk, extending arXiv:1903.08560, which is the classical case b = 1",
        parameters=("gamma", "b", "xi"),
        function=ridge_best_penalty,
    ),
    Compiled(
        name="tuned_ridge_risk",
        status="derived",
        source="batchrisk, extending arXiv:1903.08560, which is the classical case b = 1",
        parameters=("gamma", "b", "xi"),
        function=tuned_ridge_risk,
        conditions=(("xi < 1", _condition_3),),
        infinite=("b", tuned_ridge_risk_at_infinite_b),
    ),
    Compiled(
        name="ordinary_ridge_risk",
        status="classical",
        source="Hastie, Montanari, Rosset and Tibshirani, arXiv:1903.08560",
        parameters=("gamma", "b", "xi", "penalty"),
        function=ordinary_ridge_risk,
        conditions=(("penalty > 0", _condition_2), ("b = 1", _condition_4)),
    ),
    Compiled(
        name="ordinary_tuned_ridge_risk",
        status="classical",
        source="Hastie, Montanari, Rosset and Tibshirani, arXiv:1903.08560",
        parameters=("gamma", "b", "xi"),
        function=ordinary_tuned_ridge_risk,
        conditions=(("xi < 1", _condition_3), ("b = 1", _condition_5)),
    ),
)
