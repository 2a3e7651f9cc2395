# Generated from theory/ by `make generate`. Do not edit.
# fmt: off
# mypy: no-warn-return-any
"""Moreau envelopes: the surrogate distribution and the complexity of a predictor."""

import numpy as np

from batchrisk.numerics.formulas.compiled import Compiled, Floats, Mask, Value, exceeds


def square_population_loss(unexplained: Floats, signal_error: Floats, offset_error: Floats, stray: Floats) -> Value:
    """Population square loss, for any labels."""
    return unexplained + signal_error**2 + stray**2 + offset_error**2


def l2_complexity(delta: Floats, weight_norm: Floats, tail_trace: Floats, tail_top: Floats) -> Value:
    """Complexity from the Euclidean norm."""
    return weight_norm * (np.sqrt(tail_trace) + np.sqrt(2 * tail_top * np.log(4 / delta)))


def l1_complexity(delta: Floats, features: Floats, weight_norm: Floats, tail_variance: Floats) -> Value:
    """Complexity from the sum of absolute coefficients."""
    return weight_norm * np.sqrt(2 * tail_variance * np.log(4 * features / delta))


def plug_in_complexity(weight_norm: Floats, tail_trace: Floats) -> Value:
    """Euclidean complexity without its confidence term; no guarantee."""
    return weight_norm * np.sqrt(tail_trace)


def gaussian_square_tau() -> Value:
    """Moment ratio of the square loss, linear labels with Gaussian noise."""
    return 105**(1/4)


def square_tau(eighth_moment: Floats, unexplained: Floats) -> Value:
    """A valid moment ratio of the square loss, any labels."""
    gaussian_square_tau = 105**(1/4)
    return gaussian_square_tau + eighth_moment**(1/4) / unexplained


def _condition_1(eighth_moment: Floats, unexplained: Floats) -> Mask:
    """unexplained > 0."""
    return exceeds(unexplained, 0)


def gaussian_absolute_tau() -> Value:
    """Moment ratio of the absolute loss, linear labels with Gaussian noise."""
    return 3**(1/4) * np.sqrt(np.pi / 2)


def squared_hinge_tau(label_floor: Floats) -> Value:
    """A valid moment ratio of the squared hinge loss."""
    gaussian_square_tau = 105**(1/4)
    return (1 + gaussian_square_tau) / label_floor


def _condition_2(label_floor: Floats) -> Mask:
    """label_floor <= 1/2."""
    return ~exceeds(label_floor, 1/2)


def margin_vc_dimension(indices: Floats) -> Value:
    """A valid VC dimension for losses that fall with the margin."""
    return indices + 3


FORMULAS = (
    Compiled(
        name="square_population_loss",
        status="classical",
        source="Least-squares estimation",
        parameters=("unexplained", "signal_error", "offset_error", "stray"),
        function=square_population_loss,
    ),
    Compiled(
        name="l2_complexity",
        status="classical",
        source="Gaussian concentration, as used by Koehler et al. (2021)",
        parameters=("delta", "weight_norm", "tail_trace", "tail_top"),
        function=l2_complexity,
    ),
    Compiled(
        name="l1_complexity",
        status="classical",
        source="The Gaussian tail and a union bound",
        parameters=("delta", "features", "weight_norm", "tail_variance"),
        function=l1_complexity,
    ),
    Compiled(
        name="plug_in_complexity",
        status="derived",
        source="batchrisk, by dropping that term, as the experiments of arXiv:2210.12082 do; not compared with arXiv:2210.12082 beyond its page 5",
        parameters=("weight_norm", "tail_trace"),
        function=plug_in_complexity,
    ),
    Compiled(
        name="gaussian_square_tau",
        status="derived",
        source="batchrisk, from Gaussian moments; not compared with arXiv:2210.12082 beyond its page 5",
        parameters=(),
        function=gaussian_square_tau,
    ),
    Compiled(
        name="square_tau",
        status="derived",
        source="batchrisk, by Minkowski's inequality; not compared with arXiv:2210.12082 beyond its page 5",
        parameters=("eighth_moment", "unexplained"),
        function=square_tau,
        conditions=(("unexplained > 0", _condition_1),),
    ),
    Compiled(
        name="gaussian_absolute_tau",
        status="derived",
        source="batchrisk, from Gaussian moments, with zero mean as the worst case found numerically; not compared with arXiv:2210.12082 beyond its page 5",
        parameters=(),
        function=gaussian_absolute_tau,
    ),
    Compiled(
        name="squared_hinge_tau",
        status="derived",
        source="batchrisk, by Minkowski's inequality; not compared with arXiv:2210.12082 beyond its page 5",
        parameters=("label_floor",),
        function=squared_hinge_tau,
        conditions=(("label_floor <= 1/2", _condition_2),),
    ),
    Compiled(
        name="margin_vc_dimension",
        status="derived",
        source="batchrisk, by counting half-spaces; not compared with arXiv:2210.12082 beyond its page 5",
        parameters=("indices",),
        function=margin_vc_dimension,
    ),
)
