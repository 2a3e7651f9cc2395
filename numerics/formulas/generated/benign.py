# Generated from theory/ by `make generate`. Do not edit.
# fmt: off
# mypy: no-warn-return-any
"""Moreau envelopes: benign overfitting."""

import numpy as np

from batchrisk.numerics.formulas.compiled import Compiled, Floats, Mask, Value, exceeds


def effective_rank(tail_trace: Floats, tail_top: Floats) -> Value:
    """Effective rank of the residual covariance, by its largest eigenvalue."""
    return tail_trace / tail_top


def _condition_1(tail_trace: Floats, tail_top: Floats) -> Mask:
    """tail_top > 0."""
    return exceeds(tail_top, 0)


def squared_effective_rank(tail_trace: Floats, tail_squares: Floats) -> Value:
    """Effective rank of the residual covariance, by its square."""
    return tail_trace**2 / tail_squares


def benign_signal_ratio(n: Floats, tail_trace: Floats, reference_norm: Floats) -> Value:
    """What a reference predictor's norm adds to the interpolator's loss."""
    return reference_norm**2 * tail_trace / n


def benign_crowding(n: Floats, delta: Floats, tail_trace: Floats, tail_squares: Floats) -> Value:
    """Share of the trace that the other samples can take up."""
    squared_effective_rank = tail_trace**2 / tail_squares
    return (np.sqrt(n) + 2 * np.sqrt(-np.log(delta))) / np.sqrt(squared_effective_rank)


def _condition_2(n: Floats, delta: Floats, tail_trace: Floats, tail_squares: Floats) -> Mask:
    """tail_trace > 0."""
    return exceeds(tail_trace, 0)


def moreau_benign_norm_bound(n: Floats, delta: Floats, tail_trace: Floats, tail_squares: Floats, reference_norm: Floats, reference_loss: Floats) -> Value:
    """Bound on the least-norm interpolator's squared norm."""
    squared_effective_rank = tail_trace**2 / tail_squares
    benign_crowding = (np.sqrt(n) + 2 * np.sqrt(-np.log(delta))) / np.sqrt(squared_effective_rank)
    return reference_norm**2 + n * reference_loss / (tail_trace * (1 - benign_crowding))


def _condition_3(n: Floats, delta: Floats, tail_trace: Floats, tail_squares: Floats, reference_norm: Floats, reference_loss: Floats) -> Mask:
    """tail_trace > 0."""
    return exceeds(tail_trace, 0)


def _condition_4(n: Floats, delta: Floats, tail_trace: Floats, tail_squares: Floats, reference_norm: Floats, reference_loss: Floats) -> Mask:
    """(sqrt(n) + 2*sqrt(-log(delta)))/sqrt(tail_trace**2/tail_squares) < 1."""
    squared_effective_rank = tail_trace**2 / tail_squares
    benign_crowding = (np.sqrt(n) + 2 * np.sqrt(-np.log(delta))) / np.sqrt(squared_effective_rank)
    return exceeds(1, benign_crowding)


def moreau_benign_loss_bound(n: Floats, eps: Floats, delta: Floats, tail_trace: Floats, tail_top: Floats, tail_squares: Floats, reference_norm: Floats, reference_loss: Floats) -> Value:
    """Bound on the least-norm interpolator's loss, at twice the probability of failure."""
    effective_rank = tail_trace / tail_top
    benign_signal_ratio = reference_norm**2 * tail_trace / n
    squared_effective_rank = tail_trace**2 / tail_squares
    benign_crowding = (np.sqrt(n) + 2 * np.sqrt(-np.log(delta))) / np.sqrt(squared_effective_rank)
    return (1 + np.sqrt(2 * np.log(4 / delta) / effective_rank))**2 * (benign_signal_ratio + reference_loss / (1 - benign_crowding)) / (1 - eps)


def _condition_5(n: Floats, eps: Floats, delta: Floats, tail_trace: Floats, tail_top: Floats, tail_squares: Floats, reference_norm: Floats, reference_loss: Floats) -> Mask:
    """tail_trace > 0."""
    return exceeds(tail_trace, 0)


def _condition_6(n: Floats, eps: Floats, delta: Floats, tail_trace: Floats, tail_top: Floats, tail_squares: Floats, reference_norm: Floats, reference_loss: Floats) -> Mask:
    """tail_top > 0."""
    return exceeds(tail_top, 0)


def _condition_7(n: Floats, eps: Floats, delta: Floats, tail_trace: Floats, tail_top: Floats, tail_squares: Floats, reference_norm: Floats, reference_loss: Floats) -> Mask:
    """(sqrt(n) + 2*sqrt(-log(delta)))/sqrt(tail_trace**2/tail_squares) < 1."""
    squared_effective_rank = tail_trace**2 / tail_squares
    benign_crowding = (np.sqrt(n) + 2 * np.sqrt(-np.log(delta))) / np.sqrt(squared_effective_rank)
    return exceeds(1, benign_crowding)


FORMULAS = (
    Compiled(
        name="effective_rank",
        status="classical",
        source="Bartlett et al. (2020)",
        parameters=("tail_trace", "tail_top"),
        function=effective_rank,
        conditions=(("tail_top > 0", _condition_1),),
    ),
    Compiled(
        name="squared_effective_rank",
        status="classical",
        source="Bartlett et al. (2020)",
        parameters=("tail_trace", "tail_squares"),
        function=squared_effective_rank,
    ),
    Compiled(
        name="benign_signal_ratio",
        status="derived",
        source="batchrisk, our form of the consistency that arXiv:2210.12082 announces, after Koehler et al. (2021); not compared with arXiv:2210.12082 beyond its page 5",
        parameters=("n", "tail_trace", "reference_norm"),
        function=benign_signal_ratio,
    ),
    Compiled(
        name="benign_crowding",
        status="derived",
        source="batchrisk, our form of the consistency that arXiv:2210.12082 announces, after Koehler et al. (2021); not compared with arXiv:2210.12082 beyond its page 5",
        parameters=("n", "delta", "tail_trace", "tail_squares"),
        function=benign_crowding,
        conditions=(("tail_trace > 0", _condition_2),),
    ),
    Compiled(
        name="moreau_benign_norm_bound",
        status="derived",
        source="batchrisk, our form of the consistency that arXiv:2210.12082 announces, after Koehler et al. (2021); not compared with arXiv:2210.12082 beyond its page 5",
        parameters=("n", "delta", "tail_trace", "tail_squares", "reference_norm", "reference_loss"),
        function=moreau_benign_norm_bound,
        conditions=(("tail_trace > 0", _condition_3), ("(sqrt(n) + 2*sqrt(-log(delta)))/sqrt(tail_trace**2/tail_squares) < 1", _condition_4)),
    ),
    Compiled(
        name="moreau_benign_loss_bound",
        status="derived",
        source="batchrisk, our form of the consistency that arXiv:2210.12082 announces, after Koehler et al. (2021); not compared with arXiv:2210.12082 beyond its page 5",
        parameters=("n", "eps", "delta", "tail_trace", "tail_top", "tail_squares", "reference_norm", "reference_loss"),
        function=moreau_benign_loss_bound,
        conditions=(("tail_trace > 0", _condition_5), ("tail_top > 0", _condition_6), ("(sqrt(n) + 2*sqrt(-log(delta)))/sqrt(tail_trace**2/tail_squares) < 1", _condition_7)),
    ),
)
