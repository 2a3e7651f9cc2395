# Generated from theory/ by `make generate`. Do not edit.
# fmt: off
# mypy: no-warn-return-any
"""Finite sizes."""

import numpy as np

from batchrisk.numerics.formulas.compiled import Compiled, Floats, Mask, Value, exceeds, matches


def risk_from_forms(scale: Floats, feature_form: Floats, mixed_form: Floats, noise_form: Floats) -> Value:
    """Risk of the scaled min-norm solution on any summaries, from their quadratic forms."""
    one_minus_scale = 1 - scale
    miss = (1 + one_minus_scale * feature_form - scale * mixed_form) / (1 + feature_form)
    determinant = feature_form * noise_form - mixed_form**2
    spread = (feature_form + 2 * mixed_form + noise_form + (2 + feature_form) * determinant) / (1 + feature_form)**2
    return miss**2 + scale**2 * spread


def _condition_1(scale: Floats, feature_form: Floats, mixed_form: Floats, noise_form: Floats) -> Mask:
    """mixed_form**2 <= feature_form*noise_form."""
    return ~exceeds(mixed_form**2, feature_form * noise_form)


def finite_feature_term(p: Floats, b: Floats, batches: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """What one batch of b rows among m batches adds to the feature form."""
    rest = (p - b) / p
    left = one_minus_xi + xi * rest
    batch_noise_share = one_minus_xi / left
    batch_wiener = xi * rest / left
    w = 1 / ((p - batches) * (batch_noise_share + rest * batch_wiener))
    return w * (1 + (b - 1) * batch_wiener)


def _condition_2(p: Floats, b: Floats, batches: Floats, xi: Floats, one_minus_xi: Floats) -> Mask:
    """p > b + 1."""
    return exceeds(p, b + 1)


def _condition_3(p: Floats, b: Floats, batches: Floats, xi: Floats, one_minus_xi: Floats) -> Mask:
    """p > batches + 1."""
    return exceeds(p, batches + 1)


def _condition_4(p: Floats, b: Floats, batches: Floats, xi: Floats, one_minus_xi: Floats) -> Mask:
    """b whole."""
    return np.asarray(b == np.floor(b))


def finite_mixed_term(p: Floats, b: Floats, batches: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """What one batch of b rows among m batches adds to the mixed form."""
    rest = (p - b) / p
    left = one_minus_xi + xi * rest
    batch_noise_share = one_minus_xi / left
    batch_wiener = xi * rest / left
    w = 1 / ((p - batches) * (batch_noise_share + rest * batch_wiener))
    return w * (b - 1) * batch_noise_share


def finite_noise_term(p: Floats, b: Floats, batches: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """What one batch of b rows among m batches adds to the noise form."""
    rest = (p - b) / p
    left = one_minus_xi + xi * rest
    batch_noise_share = one_minus_xi / left
    batch_wiener = xi * rest / left
    w = 1 / ((p - batches) * (batch_noise_share + rest * batch_wiener))
    return w * batch_noise_share * (b * batch_noise_share + batch_wiener) / batch_wiener


def finite_error_guide(p: Floats, b: Floats, batches: Floats) -> Value:
    """Guide to the relative error of the finite-size risk, with b the largest batch."""
    return (p + 3 * batches) / (4 * p * (p - batches)) + batches * b**2 * (p + batches * b) / (8 * p**2 * (p - b)**2) + 3 * b / (5 * batches * p * (p - b))


def _condition_5(p: Floats, b: Floats, batches: Floats) -> Mask:
    """p >= b + 20."""
    return ~exceeds(b + 20, p)


def _condition_6(p: Floats, b: Floats, batches: Floats) -> Mask:
    """p >= batches + 20."""
    return ~exceeds(batches + 20, p)


def bmn_finite_risk(p: Floats, b: Floats, batches: Floats, scale: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Risk of scaled BMN with m batches of b rows."""
    one_minus_scale = 1 - scale
    rest = (p - b) / p
    left = one_minus_xi + xi * rest
    batch_noise_share = one_minus_xi / left
    batch_wiener = xi * rest / left
    w = 1 / ((p - batches) * (batch_noise_share + rest * batch_wiener))
    finite_feature_term = w * (1 + (b - 1) * batch_wiener)
    feature_form = batches * finite_feature_term
    finite_mixed_term = w * (b - 1) * batch_noise_share
    mixed_form = batches * finite_mixed_term
    miss = (1 + one_minus_scale * feature_form - scale * mixed_form) / (1 + feature_form)
    finite_noise_term = w * batch_noise_share * (b * batch_noise_share + batch_wiener) / batch_wiener
    noise_form = batches * finite_noise_term
    determinant = (batches * w)**2 * b * batch_noise_share / batch_wiener
    spread = (feature_form + 2 * mixed_form + noise_form + (2 + feature_form) * determinant) / (1 + feature_form)**2
    return miss**2 + scale**2 * spread


def _condition_7(p: Floats, b: Floats, batches: Floats, scale: Floats, xi: Floats, one_minus_xi: Floats) -> Mask:
    """p >= b + 20."""
    return ~exceeds(b + 20, p)


def _condition_8(p: Floats, b: Floats, batches: Floats, scale: Floats, xi: Floats, one_minus_xi: Floats) -> Mask:
    """p >= batches + 20."""
    return ~exceeds(batches + 20, p)


def _condition_9(p: Floats, b: Floats, batches: Floats, scale: Floats, xi: Floats, one_minus_xi: Floats) -> Mask:
    """b whole."""
    return np.asarray(b == np.floor(b))


def _condition_10(p: Floats, b: Floats, batches: Floats, scale: Floats, xi: Floats, one_minus_xi: Floats) -> Mask:
    """50*((p + 3*batches)/(4*p*(p - batches)) + batches*b**2*(p + batches*b)/(8*p**2*(p - b)**2) + 3*b/(5*batches*p*(p - b))) <= 1."""
    finite_error_guide = (p + 3 * batches) / (4 * p * (p - batches)) + batches * b**2 * (p + batches * b) / (8 * p**2 * (p - b)**2) + 3 * b / (5 * batches * p * (p - b))
    return ~exceeds(50 * finite_error_guide, 1)


def bmn_finite_interpolation_risk(xi: Floats, one_minus_xi: Floats) -> Value:
    """Risk of BMN when m is within 1 of p, or a batch's size is and m is no larger."""
    return np.inf


def _condition_11(xi: Floats, one_minus_xi: Floats) -> Mask:
    """xi < 1."""
    return exceeds(one_minus_xi, 0)


def bmn_finite_noiseless_risk(xi: Floats, one_minus_xi: Floats) -> Value:
    """Risk of BMN without noise, when m or a batch's size is at least p."""
    return 0


def _condition_12(xi: Floats, one_minus_xi: Floats) -> Mask:
    """xi = 1."""
    return matches(0, one_minus_xi)


FORMULAS = (
    Compiled(
        name="risk_from_forms",
        status="derived",
        source="batchrisk, by Woodbury's identity, as in arXiv:2306.08432, Proposition 4",
        parameters=("scale", "feature_form", "mixed_form", "noise_form"),
        function=risk_from_forms,
        conditions=(("mixed_form**2 <= feature_form*noise_form", _condition_1),),
    ),
    Compiled(
        name="finite_feature_term",
        status="approximate",
        source="batchrisk, with its error measured by simulation",
        parameters=("p", "b", "batches", "xi"),
        function=finite_feature_term,
        conditions=(("p > b + 1", _condition_2), ("p > batches + 1", _condition_3), ("b whole", _condition_4)),
    ),
    Compiled(
        name="finite_mixed_term",
        status="approximate",
        source="batchrisk, with its error measured by simulation",
        parameters=("p", "b", "batches", "xi"),
        function=finite_mixed_term,
        conditions=(("p > b + 1", _condition_2), ("p > batches + 1", _condition_3), ("b whole", _condition_4)),
    ),
    Compiled(
        name="finite_noise_term",
        status="approximate",
        source="batchrisk, with its error measured by simulation",
        parameters=("p", "b", "batches", "xi"),
        function=finite_noise_term,
        conditions=(("p > b + 1", _condition_2), ("p > batches + 1", _condition_3), ("b whole", _condition_4)),
    ),
    Compiled(
        name="finite_error_guide",
        status="approximate",
        source="batchrisk, with its error measured by simulation",
        parameters=("p", "b", "batches"),
        function=finite_error_guide,
        conditions=(("p >= b + 20", _condition_5), ("p >= batches + 20", _condition_6)),
    ),
    Compiled(
        name="bmn_finite_risk",
        status="approximate",
        source="batchrisk, with its error measured by simulation",
        parameters=("p", "b", "batches", "scale", "xi"),
        function=bmn_finite_risk,
        conditions=(("p >= b + 20", _condition_7), ("p >= batches + 20", _condition_8), ("b whole", _condition_9), ("50*((p + 3*batches)/(4*p*(p - batches)) + batches*b**2*(p + batches*b)/(8*p**2*(p - b)**2) + 3*b/(5*batches*p*(p - b))) <= 1", _condition_10)),
    ),
    Compiled(
        name="bmn_finite_interpolation_risk",
        status="derived",
        source="batchrisk, from the smallest eigenvalue of a nearly square Wishart matrix",
        parameters=("xi",),
        function=bmn_finite_interpolation_risk,
        conditions=(("xi < 1", _condition_11),),
    ),
    Compiled(
        name="bmn_finite_noiseless_risk",
        status="derived",
        source="batchrisk, since the summaries then span the signal",
        parameters=("xi",),
        function=bmn_finite_noiseless_risk,
        conditions=(("xi = 1", _condition_12),),
    ),
)
