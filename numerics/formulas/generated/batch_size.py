# Generated from theory/ by `make generate`. Do not edit.
# fmt: off
# mypy: no-warn-return-any
"""The optimal batch size."""

import numpy as np

from batchrisk.numerics.formulas.compiled import Compiled, Floats, Mask, Value, exceeds


def bmn_bound_polynomial(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Quadratic with the sign of the slope in b of BMN's upper bound."""
    excess = gamma * b - 1
    k = (b - 1) * xi
    D = gamma * b + k
    return xi**2 * excess**2 - one_minus_xi * (one_minus_xi * D**2 + gamma * xi * (1 + k) * (D + excess))


def _condition_1(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Mask:
    """gamma*b > 1."""
    return exceeds(gamma * b, 1)


def bmn_bound_optimal_b(gamma: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Real b that minimises BMN's upper bound above the interpolation point; if it is below 1, take b = 1."""
    B = -2 * xi * (gamma**2 * one_minus_xi**2 + gamma * (xi**3 - 2 * xi**2 + 3 * xi - 1) - xi * one_minus_xi**2)
    blend = gamma * one_minus_xi + xi
    discriminant = 4 * xi * one_minus_xi * blend**3 * (one_minus_xi + gamma * xi)
    A = gamma**2 * xi**2 - one_minus_xi * (one_minus_xi * (gamma + xi)**2 + gamma * xi**2 * (2 * gamma + xi))
    return (-B + np.sqrt(discriminant)) / (2 * A)


def _condition_2(gamma: Floats, xi: Floats, one_minus_xi: Floats) -> Mask:
    """gamma**2*(2*xi**3 - 2*xi**2 + 2*xi - 1) + gamma*xi*(xi**3 - 3*xi**2 + 4*xi - 2) - xi**2*(1 - xi)**2 > 0."""
    return exceeds(gamma**2 * xi**2, one_minus_xi * (one_minus_xi * (gamma + xi)**2 + gamma * xi**2 * (2 * gamma + xi)))


def bmn_bound_threshold() -> Value:
    """Up to this xi, BMN's upper bound falls with b above the interpolation point."""
    return 0.6477988712610424  # the real root of 2*xi**3 - 2*xi**2 + 2*xi - 1


def sbmn_bound_polynomial(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Quadratic with the sign of the slope in b of SBMN's upper bound."""
    excess = gamma * b - 1
    k = (b - 1) * xi
    D = gamma * b + k
    return xi * excess**2 - gamma * one_minus_xi * (1 + k) * (D + excess)


def sbmn_bound_optimal_b(gamma: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Real b that minimises SBMN's upper bound above the interpolation point; if it is below 1, take b = 1."""
    B = -2 * gamma * (gamma * one_minus_xi**2 + xi * (xi**2 - xi + 1))
    blend = gamma * one_minus_xi + xi
    discriminant = 4 * gamma * one_minus_xi * blend**3
    A = gamma**2 * xi**2 - gamma * xi * one_minus_xi * (gamma + xi)
    return (-B + np.sqrt(discriminant)) / (2 * A)


def _condition_3(gamma: Floats, xi: Floats, one_minus_xi: Floats) -> Mask:
    """gamma*xi*(gamma*(2*xi - 1) - xi*(1 - xi)) > 0."""
    return exceeds(gamma**2 * xi**2, gamma * xi * one_minus_xi * (gamma + xi))


def sbmn_bound_threshold() -> Value:
    """Up to this xi, SBMN's upper bound falls with b above the interpolation point."""
    return 1/2


def bmn_polynomial(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Quadratic with the sign of the slope in b of BMN's exact risk."""
    excess = gamma * b - 1
    k = (b - 1) * xi
    D = gamma * b + k
    return xi**2 * excess**2 - gamma * b * one_minus_xi * (D + xi * excess)


def bmn_optimal_b(gamma: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Real b that minimises BMN's exact risk above the interpolation point; if it is below 1, take b = 1."""
    B = -2 * gamma * xi * (2 * xi - 1)
    blend = gamma * one_minus_xi + xi
    discriminant = 4 * gamma * xi**2 * one_minus_xi * (gamma * one_minus_xi + blend)
    A = gamma**2 * xi**2 - gamma * one_minus_xi * (gamma * (1 + xi) + xi)
    return (-B + np.sqrt(discriminant)) / (2 * A)


def _condition_4(gamma: Floats, xi: Floats, one_minus_xi: Floats) -> Mask:
    """gamma*(gamma*(2*xi**2 - 1) - xi*(1 - xi)) > 0."""
    return exceeds(gamma**2 * xi**2, gamma * one_minus_xi * (gamma * (1 + xi) + xi))


def bmn_threshold() -> Value:
    """Up to this xi, BMN's exact risk falls with b above the interpolation point."""
    return 1 / np.sqrt(2)


def sbmn_polynomial(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Quadratic with the sign of the slope in b of SBMN's exact risk."""
    excess = gamma * b - 1
    return xi * excess**2 - one_minus_xi * (gamma * b**2 * (gamma + xi) - xi)


def sbmn_optimal_b(gamma: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Real b that minimises SBMN's exact risk above the interpolation point; if it is below 1, take b = 1."""
    B = -2 * gamma * xi
    discriminant = 4 * gamma * xi * one_minus_xi * (2 * gamma * one_minus_xi + xi * (2 - xi))
    A = gamma**2 * xi - gamma * one_minus_xi * (gamma + xi)
    return (-B + np.sqrt(discriminant)) / (2 * A)


def _condition_5(gamma: Floats, xi: Floats, one_minus_xi: Floats) -> Mask:
    """gamma*(gamma*(2*xi - 1) - xi*(1 - xi)) > 0."""
    return exceeds(gamma**2 * xi, gamma * one_minus_xi * (gamma + xi))


def sbmn_threshold() -> Value:
    """Up to this xi, SBMN's exact risk falls with b above the interpolation point."""
    return 1/2


def tuned_bmn_polynomial(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Quadratic with the sign of the slope in b of tuned BMN's exact risk."""
    excess = gamma * b - 1
    blend = gamma * one_minus_xi + xi
    return xi**2 * excess**2 - gamma * b**2 * one_minus_xi * blend


def tuned_bmn_optimal_b(gamma: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Real b that minimises tuned BMN's exact risk above the interpolation point; if it is below 1, take b = 1."""
    B = -2 * gamma * xi**2
    blend = gamma * one_minus_xi + xi
    discriminant = 4 * gamma * xi**2 * one_minus_xi * blend
    A = gamma**2 * xi - gamma * one_minus_xi * (gamma + xi)
    return (-B + np.sqrt(discriminant)) / (2 * A)


def tuned_bmn_threshold() -> Value:
    """Up to this xi, tuned BMN's exact risk falls with b above the interpolation point."""
    return 1/2


def sbmn_polynomial_below(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Cubic with the sign of the slope in b of SBMN's risk, with more summaries than features."""
    k = (b - 1) * xi
    shortfall = 1 - gamma * b
    return gamma * b * (1 + k) * (b * xi + one_minus_xi * (2 - gamma * b)) - 2 * one_minus_xi * shortfall**2


def _condition_6(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Mask:
    """gamma*b < 1."""
    return exceeds(1, gamma * b)


FORMULAS = (
    Compiled(
        name="bmn_bound_polynomial",
        status="published",
        source="Stein Ioushua, Hasidim, Shayevitz and Feder, arXiv:2306.08432v3, Section 6.1 (reconstructed)",
        parameters=("gamma", "b", "xi"),
        function=bmn_bound_polynomial,
        conditions=(("gamma*b > 1", _condition_1),),
    ),
    Compiled(
        name="bmn_bound_optimal_b",
        status="published",
        source="Stein Ioushua, Hasidim, Shayevitz and Feder, arXiv:2306.08432v3, Section 6.1 (reconstructed)",
        parameters=("gamma", "xi"),
        function=bmn_bound_optimal_b,
        conditions=(("gamma**2*(2*xi**3 - 2*xi**2 + 2*xi - 1) + gamma*xi*(xi**3 - 3*xi**2 + 4*xi - 2) - xi**2*(1 - xi)**2 > 0", _condition_2),),
    ),
    Compiled(
        name="bmn_bound_threshold",
        status="published",
        source="Stein Ioushua, Hasidim, Shayevitz and Feder, arXiv:2306.08432v3, Section 6.1 (reconstructed)",
        parameters=(),
        function=bmn_bound_threshold,
    ),
    Compiled(
        name="sbmn_bound_polynomial",
        status="derived",
        source="batchrisk, by minimising the bound, as arXiv:2306.08432, Section 8 proposes",
        parameters=("gamma", "b", "xi"),
        function=sbmn_bound_polynomial,
        conditions=(("gamma*b > 1", _condition_1),),
    ),
    Compiled(
        name="sbmn_bound_optimal_b",
        status="derived",
        source="batchrisk, by minimising the bound, as arXiv:2306.08432, Section 8 proposes",
        parameters=("gamma", "xi"),
        function=sbmn_bound_optimal_b,
        conditions=(("gamma*xi*(gamma*(2*xi - 1) - xi*(1 - xi)) > 0", _condition_3),),
    ),
    Compiled(
        name="sbmn_bound_threshold",
        status="published",
        source="Stein Ioushua, Hasidim, Shayevitz and Feder, arXiv:2306.08432v3, Section 8 (reconstructed)",
        parameters=(),
        function=sbmn_bound_threshold,
    ),
    Compiled(
        name="bmn_polynomial",
        status="derived",
        source="batchrisk, by differentiating the exact risk",
        parameters=("gamma", "b", "xi"),
        function=bmn_polynomial,
        conditions=(("gamma*b > 1", _condition_1),),
    ),
    Compiled(
        name="bmn_optimal_b",
        status="derived",
        source="batchrisk, by differentiating the exact risk",
        parameters=("gamma", "xi"),
        function=bmn_optimal_b,
        conditions=(("gamma*(gamma*(2*xi**2 - 1) - xi*(1 - xi)) > 0", _condition_4),),
    ),
    Compiled(
        name="bmn_threshold",
        status="derived",
        source="batchrisk, by differentiating the exact risk",
        parameters=(),
        function=bmn_threshold,
    ),
    Compiled(
        name="sbmn_polynomial",
        status="derived",
        source="batchrisk, by differentiating the exact risk",
        parameters=("gamma", "b", "xi"),
        function=sbmn_polynomial,
        conditions=(("gamma*b > 1", _condition_1),),
    ),
    Compiled(
        name="sbmn_optimal_b",
        status="derived",
        source="batchrisk, by differentiating the exact risk",
        parameters=("gamma", "xi"),
        function=sbmn_optimal_b,
        conditions=(("gamma*(gamma*(2*xi - 1) - xi*(1 - xi)) > 0", _condition_5),),
    ),
    Compiled(
        name="sbmn_threshold",
        status="derived",
        source="batchrisk, by differentiating the exact risk",
        parameters=(),
        function=sbmn_threshold,
    ),
    Compiled(
        name="tuned_bmn_polynomial",
        status="derived",
        source="batchrisk, by differentiating the exact risk",
        parameters=("gamma", "b", "xi"),
        function=tuned_bmn_polynomial,
        conditions=(("gamma*b > 1", _condition_1),),
    ),
    Compiled(
        name="tuned_bmn_optimal_b",
        status="derived",
        source="batchrisk, by differentiating the exact risk",
        parameters=("gamma", "xi"),
        function=tuned_bmn_optimal_b,
        conditions=(("gamma*(gamma*(2*xi - 1) - xi*(1 - xi)) > 0", _condition_5),),
    ),
    Compiled(
        name="tuned_bmn_threshold",
        status="derived",
        source="batchrisk, by differentiating the exact risk",
        parameters=(),
        function=tuned_bmn_threshold,
    ),
    Compiled(
        name="sbmn_polynomial_below",
        status="derived",
        source="batchrisk, by differentiating the exact risk",
        parameters=("gamma", "b", "xi"),
        function=sbmn_polynomial_below,
        conditions=(("gamma*b < 1", _condition_6),),
    ),
)
