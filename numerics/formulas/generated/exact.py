# Generated from theory/ by `make generate`. Do not edit.
# fmt: off
# mypy: no-warn-return-any
"""The exact limiting risk."""

import numpy as np

from batchrisk.numerics.formulas.compiled import Compiled, Floats, Mask, Value, exceeds, matches


def bmn_overlap(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Overlap of BMN with the signal."""
    k = (b - 1) * xi
    D = gamma * b + k
    return b / D


def bmn_overlap_at_infinite_b(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    return 1 / (gamma + xi)


def _condition_1(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Mask:
    """gamma*b > 1."""
    return exceeds(gamma * b, 1)


def bmn_squared_norm(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Squared norm of BMN."""
    k = (b - 1) * xi
    D = gamma * b + k
    bmn_overlap = b / D
    excess = gamma * b - 1
    ratio_minus_xi = excess + one_minus_xi
    return bmn_overlap * ratio_minus_xi / (xi * excess)


def bmn_squared_norm_at_infinite_b(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    return 1 / (xi * (gamma + xi))


def bmn_bias(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Limiting bias at any scale: the published upper bound is attained."""
    excess = gamma * b - 1
    k = (b - 1) * xi
    D = gamma * b + k
    bias_upper_bound = excess / D
    return bias_upper_bound


def bmn_bias_at_infinite_b(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    return gamma / (gamma + xi)


def bmn_gap(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """The published upper bound less BMN's limiting risk."""
    excess = gamma * b - 1
    k = (b - 1) * xi
    D = gamma * b + k
    return (b - 1)**2 * one_minus_xi**2 / (excess * D)


def bmn_gap_at_infinite_b(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    return one_minus_xi**2 / (gamma * (gamma + xi))


def sbmn_gap(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """The published upper bound less SBMN's limiting risk."""
    excess = gamma * b - 1
    k = (b - 1) * xi
    D = gamma * b + k
    return one_minus_xi**2 / (excess * D)


def sbmn_gap_at_infinite_b(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    return 0


def bmn_noise(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Limiting excess noise of BMN."""
    nu = one_minus_xi / xi
    b_minus_k = b * one_minus_xi + xi
    excess = gamma * b - 1
    k = (b - 1) * xi
    D = gamma * b + k
    return nu * (b_minus_k + b / excess) / D


def bmn_noise_at_infinite_b(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    return one_minus_xi**2 / (xi * (gamma + xi))


def sbmn_noise(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Limiting excess noise of SBMN."""
    excess = gamma * b - 1
    k = (b - 1) * xi
    D = gamma * b + k
    return one_minus_xi * (1 + b * xi / excess) / D


def sbmn_noise_at_infinite_b(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    return 0


def tuned_bmn_noise(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Limiting excess noise of BMN at its best scale."""
    excess = gamma * b - 1
    ratio_minus_xi = excess + one_minus_xi
    return one_minus_xi / ratio_minus_xi


def tuned_bmn_noise_at_infinite_b(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    return 0


def bmn_risk(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Limiting risk of BMN."""
    excess = gamma * b - 1
    k = (b - 1) * xi
    D = gamma * b + k
    bias_upper_bound = excess / D
    bmn_bias = bias_upper_bound
    nu = one_minus_xi / xi
    b_minus_k = b * one_minus_xi + xi
    bmn_noise = nu * (b_minus_k + b / excess) / D
    return bmn_bias + bmn_noise


def bmn_risk_at_infinite_b(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    return (gamma * xi + one_minus_xi**2) / (xi * (gamma + xi))


def sbmn_risk(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Limiting risk of SBMN."""
    excess = gamma * b - 1
    k = (b - 1) * xi
    D = gamma * b + k
    bias_upper_bound = excess / D
    bmn_bias = bias_upper_bound
    sbmn_noise = one_minus_xi * (1 + b * xi / excess) / D
    return bmn_bias + sbmn_noise


def sbmn_risk_at_infinite_b(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    return gamma / (gamma + xi)


def tuned_bmn_risk(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Limiting risk of BMN at its best scale."""
    excess = gamma * b - 1
    k = (b - 1) * xi
    D = gamma * b + k
    bias_upper_bound = excess / D
    bmn_bias = bias_upper_bound
    ratio_minus_xi = excess + one_minus_xi
    tuned_bmn_noise = one_minus_xi / ratio_minus_xi
    return bmn_bias + tuned_bmn_noise


def tuned_bmn_risk_at_infinite_b(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    return gamma / (gamma + xi)


def tuned_bmn_scale(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Best scale for BMN."""
    excess = gamma * b - 1
    ratio_minus_xi = excess + one_minus_xi
    return xi * excess / ratio_minus_xi


def tuned_bmn_scale_at_infinite_b(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    return xi


def bmn_by_optimistic_rate(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Limiting risk of BMN again, by the optimistic rate."""
    excess = gamma * b - 1
    k = (b - 1) * xi
    D = gamma * b + k
    bias_upper_bound = excess / D
    bmn_bias = bias_upper_bound
    nu = one_minus_xi / xi
    b_minus_k = b * one_minus_xi + xi
    bmn_noise = nu * (b_minus_k + b / excess) / D
    bmn_risk = bmn_bias + bmn_noise
    return bmn_risk


def bmn_risk_large_batch(gamma: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Risk of BMN with large batches."""
    return (gamma * xi + one_minus_xi**2) / (xi * (gamma + xi))


def sbmn_risk_large_batch(gamma: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Risk of SBMN with large batches."""
    return gamma / (gamma + xi)


def tuned_bmn_risk_large_batch(gamma: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Risk of BMN at its best scale, with large batches."""
    sbmn_risk_large_batch = gamma / (gamma + xi)
    return sbmn_risk_large_batch


def bmn_overlap_below(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Overlap of BMN, with more summaries than features."""
    k = (b - 1) * xi
    return b / (1 + k)


def _condition_2(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Mask:
    """gamma*b < 1."""
    return exceeds(1, gamma * b)


def bmn_squared_norm_below(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Squared norm of BMN, with more summaries than features."""
    k = (b - 1) * xi
    bmn_overlap_below = b / (1 + k)
    nu = one_minus_xi / xi
    shortfall = 1 - gamma * b
    spread = nu * gamma * b**2 / ((1 + k) * shortfall)
    return bmn_overlap_below**2 + spread


def bmn_risk_below(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Limiting risk of BMN, with more summaries than features."""
    k = (b - 1) * xi
    nu = one_minus_xi / xi
    shortfall = 1 - gamma * b
    spread = nu * gamma * b**2 / ((1 + k) * shortfall)
    return ((b - 1) * one_minus_xi / (1 + k))**2 + spread


def sbmn_risk_below(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Limiting risk of SBMN, with more summaries than features."""
    k = (b - 1) * xi
    shortfall = 1 - gamma * b
    return (one_minus_xi / (1 + k))**2 + gamma * b**2 * xi * one_minus_xi / ((1 + k) * shortfall)


def tuned_bmn_risk_below(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Limiting risk of BMN at its best scale, with more summaries than features."""
    k = (b - 1) * xi
    noise_weight = gamma * one_minus_xi * (1 + k)
    shortfall = 1 - gamma * b
    return noise_weight / (xi * shortfall + noise_weight)


def tuned_bmn_scale_below(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Best scale for BMN, with more summaries than features."""
    k = (b - 1) * xi
    shortfall = 1 - gamma * b
    noise_weight = gamma * one_minus_xi * (1 + k)
    return xi * (1 + k) * shortfall / (b * (xi * shortfall + noise_weight))


def interpolation_risk(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Risk of min-norm (b = 1), BMN and SBMN at the interpolation point."""
    return np.inf


def _condition_3(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Mask:
    """gamma*b = 1."""
    return matches(gamma * b, 1)


def _condition_4(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Mask:
    """xi < 1."""
    return exceeds(one_minus_xi, 0)


def tuned_bmn_interpolation_risk(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Risk of BMN at the interpolation point, where its best scale is 0."""
    return 1


def noiseless_interpolation_risk(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Risk at the interpolation point without noise, where the solution is exact."""
    return 0


def _condition_5(gamma: Floats, b: Floats, xi: Floats, one_minus_xi: Floats) -> Mask:
    """xi = 1."""
    return matches(0, one_minus_xi)


FORMULAS = (
    Compiled(
        name="bmn_overlap",
        status="derived",
        source="batchrisk, sharpening the bounds of arXiv:2306.08432, Theorem 3",
        parameters=("gamma", "b", "xi"),
        function=bmn_overlap,
        conditions=(("gamma*b > 1", _condition_1),),
        infinite=("b", bmn_overlap_at_infinite_b),
    ),
    Compiled(
        name="bmn_squared_norm",
        status="derived",
        source="batchrisk, sharpening the bounds of arXiv:2306.08432, Theorem 3",
        parameters=("gamma", "b", "xi"),
        function=bmn_squared_norm,
        conditions=(("gamma*b > 1", _condition_1),),
        infinite=("b", bmn_squared_norm_at_infinite_b),
    ),
    Compiled(
        name="bmn_bias",
        status="derived",
        source="batchrisk, sharpening the bounds of arXiv:2306.08432, Theorem 3",
        parameters=("gamma", "b", "xi"),
        function=bmn_bias,
        conditions=(("gamma*b > 1", _condition_1),),
        infinite=("b", bmn_bias_at_infinite_b),
    ),
    Compiled(
        name="bmn_gap",
        status="derived",
        source="batchrisk, sharpening the bounds of arXiv:2306.08432, Theorem 3",
        parameters=("gamma", "b", "xi"),
        function=bmn_gap,
        conditions=(("gamma*b > 1", _condition_1),),
        infinite=("b", bmn_gap_at_infinite_b),
    ),
    Compiled(
        name="sbmn_gap",
        status="derived",
        source="batchrisk, sharpening the bounds of arXiv:2306.08432, Theorem 3",
        parameters=("gamma", "b", "xi"),
        function=sbmn_gap,
        conditions=(("gamma*b > 1", _condition_1),),
        infinite=("b", sbmn_gap_at_infinite_b),
    ),
    Compiled(
        name="bmn_noise",
        status="derived",
        source="batchrisk, sharpening the bounds of arXiv:2306.08432, Theorem 3",
        parameters=("gamma", "b", "xi"),
        function=bmn_noise,
        conditions=(("gamma*b > 1", _condition_1),),
        infinite=("b", bmn_noise_at_infinite_b),
    ),
    Compiled(
        name="sbmn_noise",
        status="derived",
        source="batchrisk, sharpening the bounds of arXiv:2306.08432, Theorem 3",
        parameters=("gamma", "b", "xi"),
        function=sbmn_noise,
        conditions=(("gamma*b > 1", _condition_1),),
        infinite=("b", sbmn_noise_at_infinite_b),
    ),
    Compiled(
        name="tuned_bmn_noise",
        status="derived",
        source="batchrisk, sharpening the bounds of arXiv:2306.08432, Theorem 3",
        parameters=("gamma", "b", "xi"),
        function=tuned_bmn_noise,
        conditions=(("gamma*b > 1", _condition_1),),
        infinite=("b", tuned_bmn_noise_at_infinite_b),
    ),
    Compiled(
        name="bmn_risk",
        status="derived",
        source="batchrisk, sharpening the bounds of arXiv:2306.08432, Theorem 3",
        parameters=("gamma", "b", "xi"),
        function=bmn_risk,
        conditions=(("gamma*b > 1", _condition_1),),
        infinite=("b", bmn_risk_at_infinite_b),
    ),
    Compiled(
        name="sbmn_risk",
        status="derived",
        source="batchrisk, sharpening the bounds of arXiv:2306.08432, Theorem 3",
        parameters=("gamma", "b", "xi"),
        function=sbmn_risk,
        conditions=(("gamma*b > 1", _condition_1),),
        infinite=("b", sbmn_risk_at_infinite_b),
    ),
    Compiled(
        name="tuned_bmn_risk",
        status="derived",
        source="batchrisk, sharpening the bounds of arXiv:2306.08432, Theorem 3",
        parameters=("gamma", "b", "xi"),
        function=tuned_bmn_risk,
        conditions=(("gamma*b > 1", _condition_1),),
        infinite=("b", tuned_bmn_risk_at_infinite_b),
    ),
    Compiled(
        name="tuned_bmn_scale",
        status="derived",
        source="batchrisk, sharpening the bounds of arXiv:2306.08432, Theorem 3",
        parameters=("gamma", "b", "xi"),
        function=tuned_bmn_scale,
        conditions=(("gamma*b > 1", _condition_1),),
        infinite=("b", tuned_bmn_scale_at_infinite_b),
    ),
    Compiled(
        name="bmn_by_optimistic_rate",
        status="derived",
        source="batchrisk, from the optimistic rate of arXiv:2210.12082",
        parameters=("gamma", "b", "xi"),
        function=bmn_by_optimistic_rate,
        conditions=(("gamma*b > 1", _condition_1),),
    ),
    Compiled(
        name="bmn_risk_large_batch",
        status="derived",
        source="batchrisk, the exact risk as b grows, after n and p",
        parameters=("gamma", "xi"),
        function=bmn_risk_large_batch,
    ),
    Compiled(
        name="sbmn_risk_large_batch",
        status="derived",
        source="batchrisk, the exact risk as b grows, after n and p",
        parameters=("gamma", "xi"),
        function=sbmn_risk_large_batch,
    ),
    Compiled(
        name="tuned_bmn_risk_large_batch",
        status="derived",
        source="batchrisk, the exact risk as b grows, after n and p",
        parameters=("gamma", "xi"),
        function=tuned_bmn_risk_large_batch,
    ),
    Compiled(
        name="bmn_overlap_below",
        status="derived",
        source="batchrisk, from least squares on the summaries",
        parameters=("gamma", "b", "xi"),
        function=bmn_overlap_below,
        conditions=(("gamma*b < 1", _condition_2),),
    ),
    Compiled(
        name="bmn_squared_norm_below",
        status="derived",
        source="batchrisk, from least squares on the summaries",
        parameters=("gamma", "b", "xi"),
        function=bmn_squared_norm_below,
        conditions=(("gamma*b < 1", _condition_2),),
    ),
    Compiled(
        name="bmn_risk_below",
        status="derived",
        source="batchrisk, from least squares on the summaries",
        parameters=("gamma", "b", "xi"),
        function=bmn_risk_below,
        conditions=(("gamma*b < 1", _condition_2),),
    ),
    Compiled(
        name="sbmn_risk_below",
        status="derived",
        source="batchrisk, from least squares on the summaries",
        parameters=("gamma", "b", "xi"),
        function=sbmn_risk_below,
        conditions=(("gamma*b < 1", _condition_2),),
    ),
    Compiled(
        name="tuned_bmn_risk_below",
        status="derived",
        source="batchrisk, from least squares on the summaries",
        parameters=("gamma", "b", "xi"),
        function=tuned_bmn_risk_below,
        conditions=(("gamma*b < 1", _condition_2),),
    ),
    Compiled(
        name="tuned_bmn_scale_below",
        status="derived",
        source="batchrisk, from least squares on the summaries",
        parameters=("gamma", "b", "xi"),
        function=tuned_bmn_scale_below,
        conditions=(("gamma*b < 1", _condition_2),),
    ),
    Compiled(
        name="interpolation_risk",
        status="derived",
        source="batchrisk, the exact risk from either side",
        parameters=("gamma", "b", "xi"),
        function=interpolation_risk,
        conditions=(("gamma*b = 1", _condition_3), ("xi < 1", _condition_4)),
    ),
    Compiled(
        name="tuned_bmn_interpolation_risk",
        status="derived",
        source="batchrisk, the exact risk from either side",
        parameters=("gamma", "b", "xi"),
        function=tuned_bmn_interpolation_risk,
        conditions=(("gamma*b = 1", _condition_3), ("xi < 1", _condition_4)),
    ),
    Compiled(
        name="noiseless_interpolation_risk",
        status="classical",
        source="From the moments of the inverse Wishart law; see Mardia et al. (1979)",
        parameters=("gamma", "b", "xi"),
        function=noiseless_interpolation_risk,
        conditions=(("gamma*b = 1", _condition_3), ("xi = 1", _condition_5)),
    ),
)
