# Generated from theory/ by `make generate`. Do not edit.
# fmt: off
# mypy: no-warn-return-any
"""Other batch weights, and iterated batches."""

import numpy as np

from batchrisk.numerics.formulas.compiled import Compiled, Floats, Mask, Value, exceeds


def sign_gain(b: Floats) -> Value:
    """Gain of weighting each row by the sign of its label."""
    return 1 + 2 * (b - 1) / np.pi


def _condition_1(b: Floats) -> Mask:
    """b whole."""
    return np.asarray(b == np.floor(b))


def batch_rule_overlap(gamma: Floats, b: Floats, gain: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Overlap of a batch rule with the signal."""
    excess = gamma * b - 1
    ratio_minus_xi = excess + one_minus_xi
    rule_denominator = ratio_minus_xi + gain * xi
    return gain / rule_denominator


def _condition_2(gamma: Floats, b: Floats, gain: Floats, xi: Floats, one_minus_xi: Floats) -> Mask:
    """gamma*b > 1."""
    return exceeds(gamma * b, 1)


def _condition_3(gamma: Floats, b: Floats, gain: Floats, xi: Floats, one_minus_xi: Floats) -> Mask:
    """gain <= b."""
    return ~exceeds(gain, b)


def batch_rule_squared_norm(gamma: Floats, b: Floats, gain: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Squared norm of a batch rule."""
    excess = gamma * b - 1
    ratio_minus_xi = excess + one_minus_xi
    rule_denominator = ratio_minus_xi + gain * xi
    batch_rule_overlap = gain / rule_denominator
    return batch_rule_overlap * ratio_minus_xi / (xi * excess)


def batch_rule_risk(gamma: Floats, b: Floats, gain: Floats, scale: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Risk of a batch rule at any scale."""
    excess = gamma * b - 1
    ratio_minus_xi = excess + one_minus_xi
    rule_denominator = ratio_minus_xi + gain * xi
    batch_rule_overlap = gain / rule_denominator
    spread = batch_rule_overlap * (ratio_minus_xi**2 + gain * xi * one_minus_xi) / (xi * excess * rule_denominator)
    return (1 - scale * batch_rule_overlap)**2 + scale**2 * spread


def _condition_4(gamma: Floats, b: Floats, gain: Floats, scale: Floats, xi: Floats, one_minus_xi: Floats) -> Mask:
    """gamma*b > 1."""
    return exceeds(gamma * b, 1)


def _condition_5(gamma: Floats, b: Floats, gain: Floats, scale: Floats, xi: Floats, one_minus_xi: Floats) -> Mask:
    """gain <= b."""
    return ~exceeds(gain, b)


def tuned_batch_rule_risk(gamma: Floats, b: Floats, gain: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Risk of a batch rule at its best scale, which falls as the gain grows."""
    excess = gamma * b - 1
    ratio_minus_xi = excess + one_minus_xi
    rule_denominator = ratio_minus_xi + gain * xi
    return excess / rule_denominator + one_minus_xi / ratio_minus_xi


def iterated_bmn_risk(gamma: Floats, b1: Floats, b2: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Risk of BMN with two levels: that of one level of their product."""
    b = b1 * b2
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


def _condition_6(gamma: Floats, b1: Floats, b2: Floats, xi: Floats, one_minus_xi: Floats) -> Mask:
    """gamma*b1*b2 > 1."""
    return exceeds(gamma * b1 * b2, 1)


FORMULAS = (
    Compiled(
        name="sign_gain",
        status="derived",
        source="batchrisk, answering Section 10 of arXiv:2306.08432 on other weights",
        parameters=("b",),
        function=sign_gain,
        conditions=(("b whole", _condition_1),),
    ),
    Compiled(
        name="batch_rule_overlap",
        status="derived",
        source="batchrisk, answering Section 10 of arXiv:2306.08432 on other weights",
        parameters=("gamma", "b", "gain", "xi"),
        function=batch_rule_overlap,
        conditions=(("gamma*b > 1", _condition_2), ("gain <= b", _condition_3)),
    ),
    Compiled(
        name="batch_rule_squared_norm",
        status="derived",
        source="batchrisk, answering Section 10 of arXiv:2306.08432 on other weights",
        parameters=("gamma", "b", "gain", "xi"),
        function=batch_rule_squared_norm,
        conditions=(("gamma*b > 1", _condition_2), ("gain <= b", _condition_3)),
    ),
    Compiled(
        name="batch_rule_risk",
        status="derived",
        source="batchrisk, answering Section 10 of arXiv:2306.08432 on other weights",
        parameters=("gamma", "b", "gain", "scale", "xi"),
        function=batch_rule_risk,
        conditions=(("gamma*b > 1", _condition_4), ("gain <= b", _condition_5)),
    ),
    Compiled(
        name="tuned_batch_rule_risk",
        status="derived",
        source="batchrisk, answering Section 10 of arXiv:2306.08432 on other weights",
        parameters=("gamma", "b", "gain", "xi"),
        function=tuned_batch_rule_risk,
        conditions=(("gamma*b > 1", _condition_2), ("gain <= b", _condition_3)),
    ),
    Compiled(
        name="iterated_bmn_risk",
        status="derived",
        source="batchrisk, under an unproved assumption; conjectured in arXiv:2306.08432, Section 10",
        parameters=("gamma", "b1", "b2", "xi"),
        function=iterated_bmn_risk,
        conditions=(("gamma*b1*b2 > 1", _condition_6),),
    ),
)
