# Generated from theory/ by `make generate`. Do not edit.
# fmt: off
# mypy: no-warn-return-any
"""Composed estimators: one ridge fit, and two."""

import numpy as np

from batchrisk.numerics.formulas.compiled import Compiled, Floats, Mask, Value, exceeds


def fit_effective_penalty(penalty: Floats, ratio: Floats) -> Value:
    """Effective penalty of ridge, at the ratio that it sees."""
    shortfall = 1 - ratio
    linear = penalty - shortfall
    root_gap = np.sqrt(linear**2 + 4 * penalty)
    return (np.abs(linear) + linear) / 2 + 2 * penalty / (np.abs(linear) + root_gap)


def _condition_1(penalty: Floats, ratio: Floats) -> Mask:
    """penalty > 0."""
    return exceeds(penalty, 0)


def interpolating_effective_penalty(ratio: Floats) -> Value:
    """Effective penalty of a min-norm fit that interpolates."""
    return ratio - 1


def _condition_2(ratio: Floats) -> Mask:
    """ratio > 1."""
    return exceeds(ratio, 1)


def least_squares_effective_penalty(ratio: Floats) -> Value:
    """Effective penalty of least squares."""
    return 0


def _condition_3(ratio: Floats) -> Mask:
    """ratio <= 1."""
    return ~exceeds(ratio, 1)


def fit_best_penalty(gain: Floats, ratio: Floats, noise_power: Floats) -> Value:
    """Best penalty after a stage whose gain is at least 1."""
    return noise_power * (ratio + (gain - 1) / (1 + noise_power))


def _condition_4(gain: Floats, ratio: Floats, noise_power: Floats) -> Mask:
    """gain >= 1."""
    return ~exceeds(1, gain)


def fit_overlap(effective_penalty: Floats, feature_share: Floats, feature_power: Floats, cross_power: Floats) -> Value:
    """Overlap of a ridge fit with the signal."""
    unseen_share = 1 - feature_share
    denominator = effective_penalty + unseen_share + feature_share * feature_power
    return feature_share * cross_power / denominator


def fit_mean_error(overlap: Floats, feature_share: Floats, feature_power: Floats, cross_power: Floats, residual_power: Floats) -> Value:
    """Error of a fit on a new row, apart from the noise that it has fitted."""
    slope = cross_power / feature_power
    unseen = (1 - feature_share) * overlap**2 / feature_share
    return residual_power + feature_power * (slope - overlap)**2 + unseen


def joint_mean_error(overlap: Floats, feature_power: Floats, cross_power: Floats, residual_power: Floats, other_overlap: Floats) -> Value:
    """Mean product of two fits' errors on a new row, apart from the noise fitted."""
    slope = cross_power / feature_power
    return residual_power + feature_power * (slope - overlap) * (slope - other_overlap)


def full_fit_overlap(effective_penalty: Floats, feature_power: Floats, cross_power: Floats) -> Value:
    """Overlap of a fit to all the features."""
    return cross_power / (effective_penalty + feature_power)


def full_fit_scatter(overlap: Floats, effective_penalty: Floats, ratio: Floats, feature_power: Floats, cross_power: Floats, residual_power: Floats) -> Value:
    """Scatter of a fit to all the features."""
    slope = cross_power / feature_power
    mean_error = residual_power + feature_power * (slope - overlap)**2
    return ratio * mean_error / ((1 + effective_penalty)**2 - ratio)


def _condition_5(overlap: Floats, effective_penalty: Floats, ratio: Floats, feature_power: Floats, cross_power: Floats, residual_power: Floats) -> Mask:
    """(1 + effective_penalty)**2 > ratio."""
    return exceeds((1 + effective_penalty)**2, ratio)


def fit_inflation(effective_penalty: Floats, other_penalty: Floats, coupling: Floats) -> Value:
    """Noise that two fits, or a fit and itself, have both fitted, for each unit of error."""
    uncoupled = 1 - coupling
    room = effective_penalty + other_penalty + effective_penalty * other_penalty + uncoupled
    return coupling / room


def _condition_6(effective_penalty: Floats, other_penalty: Floats, coupling: Floats) -> Mask:
    """effective_penalty + other_penalty + effective_penalty*other_penalty > coupling - 1."""
    return exceeds(effective_penalty + other_penalty + effective_penalty * other_penalty, coupling - 1)


def fit_scatter(overlap: Floats, feature_share: Floats, fit_error: Floats, inflation: Floats) -> Value:
    """Scatter of a ridge fit."""
    unseen = (1 - feature_share) * overlap**2 / feature_share
    return inflation * fit_error + unseen


def fits_shared_scatter(fit_error: Floats, inflation: Floats) -> Value:
    """Inner product of two ridge fits across the signal."""
    return inflation * fit_error


FORMULAS = (
    Compiled(
        name="fit_effective_penalty",
        status="classical",
        source="Hastie, Montanari, Rosset and Tibshirani, arXiv:1903.08560",
        parameters=("penalty", "ratio"),
        function=fit_effective_penalty,
        conditions=(("penalty > 0", _condition_1),),
    ),
    Compiled(
        name="interpolating_effective_penalty",
        status="classical",
        source="Hastie, Montanari, Rosset and Tibshirani, arXiv:1903.08560",
        parameters=("ratio",),
        function=interpolating_effective_penalty,
        conditions=(("ratio > 1", _condition_2),),
    ),
    Compiled(
        name="least_squares_effective_penalty",
        status="classical",
        source="Hastie, Montanari, Rosset and Tibshirani, arXiv:1903.08560",
        parameters=("ratio",),
        function=least_squares_effective_penalty,
        conditions=(("ratio <= 1", _condition_3),),
    ),
    Compiled(
        name="fit_best_penalty",
        status="derived",
        source="batchrisk, extending arXiv:1903.08560 to rows of any law along the signal",
        parameters=("gain", "ratio", "noise_power"),
        function=fit_best_penalty,
        conditions=(("gain >= 1", _condition_4),),
    ),
    Compiled(
        name="fit_overlap",
        status="derived",
        source="batchrisk, extending arXiv:1903.08560 to rows of any law along the signal",
        parameters=("effective_penalty", "feature_share", "feature_power", "cross_power"),
        function=fit_overlap,
    ),
    Compiled(
        name="fit_mean_error",
        status="derived",
        source="batchrisk, extending arXiv:1903.08560 to rows of any law along the signal",
        parameters=("overlap", "feature_share", "feature_power", "cross_power", "residual_power"),
        function=fit_mean_error,
    ),
    Compiled(
        name="joint_mean_error",
        status="derived",
        source="batchrisk, extending arXiv:2210.11445, from an assumed deterministic equivalent",
        parameters=("overlap", "feature_power", "cross_power", "residual_power", "other_overlap"),
        function=joint_mean_error,
    ),
    Compiled(
        name="full_fit_overlap",
        status="derived",
        source="batchrisk, extending arXiv:1903.08560 to rows of any law along the signal",
        parameters=("effective_penalty", "feature_power", "cross_power"),
        function=full_fit_overlap,
    ),
    Compiled(
        name="full_fit_scatter",
        status="derived",
        source="batchrisk, extending arXiv:1903.08560 to rows of any law along the signal",
        parameters=("overlap", "effective_penalty", "ratio", "feature_power", "cross_power", "residual_power"),
        function=full_fit_scatter,
        conditions=(("(1 + effective_penalty)**2 > ratio", _condition_5),),
    ),
    Compiled(
        name="fit_inflation",
        status="derived",
        source="batchrisk, extending arXiv:2210.11445, from an assumed deterministic equivalent",
        parameters=("effective_penalty", "other_penalty", "coupling"),
        function=fit_inflation,
        conditions=(("effective_penalty + other_penalty + effective_penalty*other_penalty > coupling - 1", _condition_6),),
    ),
    Compiled(
        name="fit_scatter",
        status="derived",
        source="batchrisk, extending arXiv:1903.08560 to rows of any law along the signal",
        parameters=("overlap", "feature_share", "fit_error", "inflation"),
        function=fit_scatter,
    ),
    Compiled(
        name="fits_shared_scatter",
        status="derived",
        source="batchrisk, extending arXiv:2210.11445, from an assumed deterministic equivalent",
        parameters=("fit_error", "inflation"),
        function=fits_shared_scatter,
    ),
)
