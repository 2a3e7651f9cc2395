# Generated from theory/ by `make generate`. Do not edit.
# fmt: off
# mypy: no-warn-return-any
"""The published bounds on the risk."""

import numpy as np

from batchrisk.numerics.formulas.compiled import Compiled, Floats, Mask, Value, exceeds


def bias_step(p: Floats, b: Floats, xi: Floats, alpha: Floats, j: Floats, one_minus_xi: Floats) -> Value:
    """Bias that one more batch removes, to leading order in p."""
    k = (b - 1) * xi
    return alpha * (1 + k * alpha) / (p - j)


def _condition_1(p: Floats, b: Floats, xi: Floats, alpha: Floats, j: Floats, one_minus_xi: Floats) -> Mask:
    """j < p."""
    return exceeds(p, j)


def bias_upper_ode(b: Floats, xi: Floats, alpha: Floats, t: Floats, one_minus_xi: Floats) -> Value:
    """ODE of the upper bias path."""
    k = (b - 1) * xi
    return -alpha * (1 + k * alpha) / (1 - t)


def bias_lower_ode(b: Floats, xi: Floats, alpha: Floats, t: Floats, one_minus_xi: Floats) -> Value:
    """ODE of the lower bias path."""
    k = (b - 1) * xi
    return -alpha * (1 + k) / (1 - t)


def bias_upper_path(b: Floats, xi: Floats, t: Floats, one_minus_xi: Floats) -> Value:
    """Upper bias path: the ODE's solution from 1."""
    k = (b - 1) * xi
    return (1 - t) / (1 + k * t)


def bias_lower_path(b: Floats, xi: Floats, t: Floats, one_minus_xi: Floats) -> Value:
    """Lower bias path: the ODE's solution from 1."""
    k = (b - 1) * xi
    return np.exp((1 + k) * np.log1p(-t))


def bias_upper_bound(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Upper bound on the bias."""
    excess = gamma * b - 1
    k = (b - 1) * xi
    D = gamma * b + k
    return excess / D


def bias_upper_bound_at_infinite_b(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    return gamma / (gamma + xi)


def _condition_2(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Mask:
    """gamma*b > 1."""
    return exceeds(gamma * b, 1)


def bias_lower_bound(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Lower bound on the bias."""
    k = (b - 1) * xi
    return np.exp((1 + k) * np.log1p(-1 / (gamma * b)))


def bias_lower_bound_at_infinite_b(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    return np.exp(-xi / gamma)


def noise_bound_ratio(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Lower over upper bound on the excess noise."""
    excess = gamma * b - 1
    k = (b - 1) * xi
    D = gamma * b + k
    return excess / D


def noise_bound_ratio_at_infinite_b(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    return gamma / (gamma + xi)


def noise_upper_bound(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Upper bound on BMN's excess noise."""
    nu = one_minus_xi / xi
    b_minus_k = b * one_minus_xi + xi
    summary_noise_moment = nu * b_minus_k
    excess = gamma * b - 1
    return summary_noise_moment / excess


def noise_upper_bound_at_infinite_b(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    return one_minus_xi**2 / (gamma * xi)


def noise_lower_bound(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Lower bound on BMN's excess noise."""
    nu = one_minus_xi / xi
    b_minus_k = b * one_minus_xi + xi
    summary_noise_moment = nu * b_minus_k
    k = (b - 1) * xi
    D = gamma * b + k
    return summary_noise_moment / D


def noise_lower_bound_at_infinite_b(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    return one_minus_xi**2 / (xi * (gamma + xi))


def bmn_upper_bound(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Upper bound on BMN's risk."""
    excess = gamma * b - 1
    k = (b - 1) * xi
    D = gamma * b + k
    bias_upper_bound = excess / D
    nu = one_minus_xi / xi
    b_minus_k = b * one_minus_xi + xi
    summary_noise_moment = nu * b_minus_k
    noise_upper_bound = summary_noise_moment / excess
    return bias_upper_bound + noise_upper_bound


def bmn_upper_bound_at_infinite_b(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    return (gamma**2 * xi + gamma * one_minus_xi**2 + xi * one_minus_xi**2) / (gamma * xi * (gamma + xi))


def bmn_lower_bound(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Lower bound on BMN's risk."""
    k = (b - 1) * xi
    bias_lower_bound = np.exp((1 + k) * np.log1p(-1 / (gamma * b)))
    nu = one_minus_xi / xi
    b_minus_k = b * one_minus_xi + xi
    summary_noise_moment = nu * b_minus_k
    D = gamma * b + k
    noise_lower_bound = summary_noise_moment / D
    return bias_lower_bound + noise_lower_bound


def bmn_lower_bound_at_infinite_b(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    return np.exp(-xi / gamma) + one_minus_xi**2 / (xi * (gamma + xi))


def sbmn_noise_upper_bound(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Upper bound on SBMN's excess noise."""
    shrunk_noise_moment = one_minus_xi
    excess = gamma * b - 1
    return shrunk_noise_moment / excess


def sbmn_noise_upper_bound_at_infinite_b(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    return 0


def sbmn_noise_lower_bound(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Lower bound on SBMN's excess noise."""
    shrunk_noise_moment = one_minus_xi
    k = (b - 1) * xi
    D = gamma * b + k
    return shrunk_noise_moment / D


def sbmn_noise_lower_bound_at_infinite_b(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    return 0


def sbmn_upper_bound(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Upper bound on SBMN's risk."""
    excess = gamma * b - 1
    k = (b - 1) * xi
    D = gamma * b + k
    bias_upper_bound = excess / D
    shrunk_noise_moment = one_minus_xi
    sbmn_noise_upper_bound = shrunk_noise_moment / excess
    return bias_upper_bound + sbmn_noise_upper_bound


def sbmn_upper_bound_at_infinite_b(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    return gamma / (gamma + xi)


def sbmn_lower_bound(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Lower bound on SBMN's risk."""
    k = (b - 1) * xi
    bias_lower_bound = np.exp((1 + k) * np.log1p(-1 / (gamma * b)))
    shrunk_noise_moment = one_minus_xi
    D = gamma * b + k
    sbmn_noise_lower_bound = shrunk_noise_moment / D
    return bias_lower_bound + sbmn_noise_lower_bound


def sbmn_lower_bound_at_infinite_b(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    return np.exp(-xi / gamma)


FORMULAS = (
    Compiled(
        name="bias_step",
        status="published",
        source="Stein Ioushua, Hasidim, Shayevitz and Feder, arXiv:2306.08432v3, Lemma 1 (reconstructed)",
        parameters=("p", "b", "xi", "alpha", "j"),
        function=bias_step,
        conditions=(("j < p", _condition_1),),
    ),
    Compiled(
        name="bias_upper_ode",
        status="published",
        source="Stein Ioushua, Hasidim, Shayevitz and Feder, arXiv:2306.08432v3, Section 7.1 (reconstructed)",
        parameters=("b", "xi", "alpha", "t"),
        function=bias_upper_ode,
    ),
    Compiled(
        name="bias_lower_ode",
        status="derived",
        source="batchrisk, as an ODE for the recursion of arXiv:2306.08432, its equations (72) to (78)",
        parameters=("b", "xi", "alpha", "t"),
        function=bias_lower_ode,
    ),
    Compiled(
        name="bias_upper_path",
        status="published",
        source="Stein Ioushua, Hasidim, Shayevitz and Feder, arXiv:2306.08432v3, Section 7.1 (reconstructed)",
        parameters=("b", "xi", "t"),
        function=bias_upper_path,
    ),
    Compiled(
        name="bias_lower_path",
        status="derived",
        source="batchrisk, as an ODE for the recursion of arXiv:2306.08432, its equations (72) to (78)",
        parameters=("b", "xi", "t"),
        function=bias_lower_path,
    ),
    Compiled(
        name="bias_upper_bound",
        status="published",
        source="Stein Ioushua, Hasidim, Shayevitz and Feder, arXiv:2306.08432v3, Theorem 3 (reconstructed)",
        parameters=("gamma", "b", "xi"),
        function=bias_upper_bound,
        conditions=(("gamma*b > 1", _condition_2),),
        infinite=("b", bias_upper_bound_at_infinite_b),
    ),
    Compiled(
        name="bias_lower_bound",
        status="published",
        source="Stein Ioushua, Hasidim, Shayevitz and Feder, arXiv:2306.08432v3, Theorem 3 (reconstructed)",
        parameters=("gamma", "b", "xi"),
        function=bias_lower_bound,
        conditions=(("gamma*b > 1", _condition_2),),
        infinite=("b", bias_lower_bound_at_infinite_b),
    ),
    Compiled(
        name="noise_bound_ratio",
        status="published",
        source="Stein Ioushua, Hasidim, Shayevitz and Feder, arXiv:2306.08432v3, Theorem 3 (reconstructed)",
        parameters=("gamma", "b", "xi"),
        function=noise_bound_ratio,
        conditions=(("gamma*b > 1", _condition_2),),
        infinite=("b", noise_bound_ratio_at_infinite_b),
    ),
    Compiled(
        name="noise_upper_bound",
        status="published",
        source="Stein Ioushua, Hasidim, Shayevitz and Feder, arXiv:2306.08432v3, Theorem 3 (reconstructed)",
        parameters=("gamma", "b", "xi"),
        function=noise_upper_bound,
        conditions=(("gamma*b > 1", _condition_2),),
        infinite=("b", noise_upper_bound_at_infinite_b),
    ),
    Compiled(
        name="noise_lower_bound",
        status="published",
        source="Stein Ioushua, Hasidim, Shayevitz and Feder, arXiv:2306.08432v3, Theorem 3 (reconstructed)",
        parameters=("gamma", "b", "xi"),
        function=noise_lower_bound,
        conditions=(("gamma*b > 1", _condition_2),),
        infinite=("b", noise_lower_bound_at_infinite_b),
    ),
    Compiled(
        name="bmn_upper_bound",
        status="published",
        source="Stein Ioushua, Hasidim, Shayevitz and Feder, arXiv:2306.08432v3, Theorem 3 (reconstructed)",
        parameters=("gamma", "b", "xi"),
        function=bmn_upper_bound,
        conditions=(("gamma*b > 1", _condition_2),),
        infinite=("b", bmn_upper_bound_at_infinite_b),
    ),
    Compiled(
        name="bmn_lower_bound",
        status="published",
        source="Stein Ioushua, Hasidim, Shayevitz and Feder, arXiv:2306.08432v3, Theorem 3 (reconstructed)",
        parameters=("gamma", "b", "xi"),
        function=bmn_lower_bound,
        conditions=(("gamma*b > 1", _condition_2),),
        infinite=("b", bmn_lower_bound_at_infinite_b),
    ),
    Compiled(
        name="sbmn_noise_upper_bound",
        status="published",
        source="Stein Ioushua, Hasidim, Shayevitz and Feder, arXiv:2306.08432v3, Theorem 4 (reconstructed)",
        parameters=("gamma", "b", "xi"),
        function=sbmn_noise_upper_bound,
        conditions=(("gamma*b > 1", _condition_2),),
        infinite=("b", sbmn_noise_upper_bound_at_infinite_b),
    ),
    Compiled(
        name="sbmn_noise_lower_bound",
        status="published",
        source="Stein Ioushua, Hasidim, Shayevitz and Feder, arXiv:2306.08432v3, Theorem 4 (reconstructed)",
        parameters=("gamma", "b", "xi"),
        function=sbmn_noise_lower_bound,
        conditions=(("gamma*b > 1", _condition_2),),
        infinite=("b", sbmn_noise_lower_bound_at_infinite_b),
    ),
    Compiled(
        name="sbmn_upper_bound",
        status="published",
        source="Stein Ioushua, Hasidim, Shayevitz and Feder, arXiv:2306.08432v3, Theorem 4 (reconstructed)",
        parameters=("gamma", "b", "xi"),
        function=sbmn_upper_bound,
        conditions=(("gamma*b > 1", _condition_2),),
        infinite=("b", sbmn_upper_bound_at_infinite_b),
    ),
    Compiled(
        name="sbmn_lower_bound",
        status="published",
        source="Stein Ioushua, Hasidim, Shayevitz and Feder, arXiv:2306.08432v3, Theorem 4 (reconstructed)",
        parameters=("gamma", "b", "xi"),
        function=sbmn_lower_bound,
        conditions=(("gamma*b > 1", _condition_2),),
        infinite=("b", sbmn_lower_bound_at_infinite_b),
    ),
)
