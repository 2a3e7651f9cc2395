# Generated from theory/ by `make generate`. Do not edit.
# fmt: off
# mypy: no-warn-return-any
"""Moreau envelopes: the limit of a ridge-penalised fit."""

import numpy as np

from batchrisk.numerics.formulas.compiled import Compiled, Floats, Mask, Value, exceeds


def saddle_objective(gamma: Floats, penalty: Floats, lam: Floats, aligned: Floats, stray: Floats, mean_envelope: Floats) -> Value:
    """Saddle objective: least in the predictor, greatest in the envelope parameter."""
    return mean_envelope - gamma * lam * stray**2 + penalty * (aligned**2 + stray**2)


def _condition_1(gamma: Floats, penalty: Floats, lam: Floats, aligned: Floats, stray: Floats, mean_envelope: Floats) -> Mask:
    """penalty > 0."""
    return exceeds(penalty, 0)


def saddle_lam_slope(gamma: Floats, stray: Floats, move_power: Floats) -> Value:
    """Slope of the saddle objective in the envelope parameter."""
    return move_power - gamma * stray**2


def saddle_aligned_slope(penalty: Floats, lam: Floats, aligned: Floats, move_aligned: Floats) -> Value:
    """Slope of the saddle objective in the aligned coefficient."""
    return 2 * (lam * move_aligned + penalty * aligned)


def saddle_stray_slope(gamma: Floats, penalty: Floats, lam: Floats, stray: Floats, move_stray: Floats) -> Value:
    """Slope of the saddle objective in the rest of the predictor."""
    return 2 * (lam * move_stray - (gamma * lam - penalty) * stray)


def _condition_2(gamma: Floats, penalty: Floats, lam: Floats, stray: Floats, move_stray: Floats) -> Mask:
    """penalty > 0."""
    return exceeds(penalty, 0)


def square_ridge_lam(gamma: Floats, penalty: Floats) -> Value:
    """Ridge with the square loss: the envelope parameter."""
    gap = 1 - gamma
    linear = gap + penalty
    root = np.sqrt(linear**2 + 4 * gamma * penalty)
    return (np.abs(linear) + linear) / (2 * gamma) + 2 * penalty / (np.abs(linear) + root)


def _condition_3(gamma: Floats, penalty: Floats) -> Mask:
    """penalty > 0."""
    return exceeds(penalty, 0)


def square_ridge_shrinkage(gamma: Floats, penalty: Floats) -> Value:
    """Ridge with the square loss: share of the best coefficients kept."""
    gap = 1 - gamma
    linear = gap + penalty
    root = np.sqrt(linear**2 + 4 * gamma * penalty)
    square_ridge_lam = (np.abs(linear) + linear) / (2 * gamma) + 2 * penalty / (np.abs(linear) + root)
    kept = square_ridge_lam / (1 + square_ridge_lam)
    return kept / (kept + penalty)


def square_ridge_test_loss(gamma: Floats, penalty: Floats, unexplained: Floats, label_signal: Floats) -> Value:
    """Ridge with the square loss: test loss."""
    gap = 1 - gamma
    linear = gap + penalty
    root = np.sqrt(linear**2 + 4 * gamma * penalty)
    square_ridge_lam = (np.abs(linear) + linear) / (2 * gamma) + 2 * penalty / (np.abs(linear) + root)
    kept = square_ridge_lam / (1 + square_ridge_lam)
    inflation = gamma * (1 + square_ridge_lam) / root
    return (unexplained + (penalty * label_signal / (kept + penalty))**2) * inflation


def _condition_4(gamma: Floats, penalty: Floats, unexplained: Floats, label_signal: Floats) -> Mask:
    """penalty > 0."""
    return exceeds(penalty, 0)


def square_ridge_train_loss(gamma: Floats, penalty: Floats, unexplained: Floats, label_signal: Floats) -> Value:
    """Ridge with the square loss: training loss."""
    gap = 1 - gamma
    linear = gap + penalty
    root = np.sqrt(linear**2 + 4 * gamma * penalty)
    square_ridge_lam = (np.abs(linear) + linear) / (2 * gamma) + 2 * penalty / (np.abs(linear) + root)
    kept = square_ridge_lam / (1 + square_ridge_lam)
    inflation = gamma * (1 + square_ridge_lam) / root
    square_ridge_test_loss = (unexplained + (penalty * label_signal / (kept + penalty))**2) * inflation
    return kept**2 * square_ridge_test_loss


def square_ridge_stray(gamma: Floats, penalty: Floats, unexplained: Floats, label_signal: Floats) -> Value:
    """Ridge with the square loss: norm off the label's directions."""
    gap = 1 - gamma
    linear = gap + penalty
    root = np.sqrt(linear**2 + 4 * gamma * penalty)
    square_ridge_lam = (np.abs(linear) + linear) / (2 * gamma) + 2 * penalty / (np.abs(linear) + root)
    stray_share = 1 / (gamma * (1 + square_ridge_lam)**2)
    kept = square_ridge_lam / (1 + square_ridge_lam)
    inflation = gamma * (1 + square_ridge_lam) / root
    square_ridge_test_loss = (unexplained + (penalty * label_signal / (kept + penalty))**2) * inflation
    return np.sqrt(stray_share * square_ridge_test_loss)


FORMULAS = (
    Compiled(
        name="saddle_objective",
        status="published",
        source="Zhou, Koehler, Sur, Sutherland and Srebro, arXiv:2210.12082, announced in Section 1 as the sharpness of Theorem 1, in the manner of Thrampoulidis et al. (2018); its form here is ours, and is supported by simulation (reconstructed)",
        parameters=("gamma", "penalty", "lam", "aligned", "stray", "mean_envelope"),
        function=saddle_objective,
        conditions=(("penalty > 0", _condition_1),),
    ),
    Compiled(
        name="saddle_lam_slope",
        status="published",
        source="Zhou, Koehler, Sur, Sutherland and Srebro, arXiv:2210.12082, announced in Section 1 as the sharpness of Theorem 1, in the manner of Thrampoulidis et al. (2018); its form here is ours, and is supported by simulation (reconstructed)",
        parameters=("gamma", "stray", "move_power"),
        function=saddle_lam_slope,
    ),
    Compiled(
        name="saddle_aligned_slope",
        status="published",
        source="Zhou, Koehler, Sur, Sutherland and Srebro, arXiv:2210.12082, announced in Section 1 as the sharpness of Theorem 1, in the manner of Thrampoulidis et al. (2018); its form here is ours, and is supported by simulation (reconstructed)",
        parameters=("penalty", "lam", "aligned", "move_aligned"),
        function=saddle_aligned_slope,
    ),
    Compiled(
        name="saddle_stray_slope",
        status="published",
        source="Zhou, Koehler, Sur, Sutherland and Srebro, arXiv:2210.12082, announced in Section 1 as the sharpness of Theorem 1, in the manner of Thrampoulidis et al. (2018); its form here is ours, and is supported by simulation (reconstructed)",
        parameters=("gamma", "penalty", "lam", "stray", "move_stray"),
        function=saddle_stray_slope,
        conditions=(("penalty > 0", _condition_2),),
    ),
    Compiled(
        name="square_ridge_lam",
        status="classical",
        source="The limit of ridge regression, as in arXiv:1903.08560",
        parameters=("gamma", "penalty"),
        function=square_ridge_lam,
        conditions=(("penalty > 0", _condition_3),),
    ),
    Compiled(
        name="square_ridge_shrinkage",
        status="classical",
        source="The limit of ridge regression, as in arXiv:1903.08560",
        parameters=("gamma", "penalty"),
        function=square_ridge_shrinkage,
        conditions=(("penalty > 0", _condition_3),),
    ),
    Compiled(
        name="square_ridge_test_loss",
        status="classical",
        source="The limit of ridge regression, as in arXiv:1903.08560",
        parameters=("gamma", "penalty", "unexplained", "label_signal"),
        function=square_ridge_test_loss,
        conditions=(("penalty > 0", _condition_4),),
    ),
    Compiled(
        name="square_ridge_train_loss",
        status="classical",
        source="The limit of ridge regression, as in arXiv:1903.08560",
        parameters=("gamma", "penalty", "unexplained", "label_signal"),
        function=square_ridge_train_loss,
        conditions=(("penalty > 0", _condition_4),),
    ),
    Compiled(
        name="square_ridge_stray",
        status="classical",
        source="The limit of ridge regression, as in arXiv:1903.08560",
        parameters=("gamma", "penalty", "unexplained", "label_signal"),
        function=square_ridge_stray,
        conditions=(("penalty > 0", _condition_4),),
    ),
)
