"""Real ridge fits on isotropic Gaussian data. Nothing here knows the predictions."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import expit

from batchrisk.numerics.formulas.compiled import Floats
from batchrisk.numerics.moreau import fits

if TYPE_CHECKING:
    from batchrisk.numerics.moreau.loss import Loss

QUANTITIES = ("train_loss", "test_loss", "squared_norm")

_TEST_DRAWS = 4000


@dataclass(frozen=True)
class RidgeCase:
    """Labels are linear in the first feature or, with an `offset`, logistic in it."""

    loss: "Loss"
    gamma: float
    penalty: float
    strength: float
    noise_sd: float = 0.0
    offset: float | None = None
    fit_intercept: bool = False


def features_of(case: RidgeCase, n: int) -> int:
    """gamma counts the features that the label ignores."""
    return 1 + round(case.gamma * n)


def ridge_trials(case: RidgeCase, n: int, seed: int, trials: range) -> Floats:
    """The QUANTITIES, indexed by quantity and trial."""
    return np.transpose([_trial(case, n, seed, trial) for trial in trials])


def _trial(case: RidgeCase, n: int, seed: int, trial: int) -> list[float]:
    rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(n, trial)))
    X = rng.standard_normal((n, features_of(case, n)))
    y = _labels(case, X[:, 0], rng)
    coef, intercept = fits.ridge_fit(case.loss, X, y, case.penalty, case.fit_intercept)
    # The other coordinates of a fresh point add up to one normal variable.
    first, rest = rng.standard_normal((2, _TEST_DRAWS))
    fresh = coef[0] * first + np.linalg.norm(coef[1:]) * rest + intercept
    pairs = ((X @ coef + intercept, y), (fresh, _labels(case, first, rng)))
    losses = (fits.loss_values(case.loss, *pair).mean() for pair in pairs)
    return [*map(float, losses), float(coef @ coef)]


def _labels(case: RidgeCase, first: Floats, rng: np.random.Generator) -> Floats:
    signal = case.strength * first
    if case.offset is None:
        return signal + case.noise_sd * rng.standard_normal(len(first))
    return np.where(rng.random(len(first)) < expit(signal + case.offset), 1.0, -1.0)
