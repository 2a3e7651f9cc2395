"""Predictions for rows that a fit has not seen."""

from collections.abc import Callable, Sequence
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from batchrisk.numerics.formulas.compiled import Floats
from batchrisk.numerics.real_data.data import Data

FOLDS = 5

Learner = Callable[[Data], Callable[[Floats], Floats]]


def assign_folds(X: Floats, seed: int, folds: int = FOLDS) -> NDArray[np.intp]:
    """A fold for each row; fewer folds if there are fewer distinct rows.

    Repeated rows share a fold, since an interpolator would be rewarded for remembering one.
    """
    groups: dict[bytes, int] = {}
    # Adding zero makes the two floating-point zeros one.
    digests = (blake2b((row + 0.0).tobytes()).digest() for row in X)
    group = [groups.setdefault(digest, len(groups)) for digest in digests]
    return (np.random.default_rng(seed).permutation(len(groups)) % folds)[group]


def full_folds(X: Floats, seed: int) -> NDArray[np.intp]:
    """`assign_folds`, for errors that are reported, which fewer folds would make meaningless."""
    fold = assign_folds(X, seed)
    if fold.max() + 1 < FOLDS:
        raise ValueError(
            f"cross-validation needs at least {FOLDS} distinct rows, not {fold.max() + 1}"
        )
    return fold


def held_out(learners: Sequence[Learner], data: Data, fold: NDArray[np.intp]) -> Floats:
    """Each learner's prediction of each row, from the other folds in their own order."""
    predictions = np.empty((len(learners), len(fold)))
    for number in np.unique(fold):
        hidden = fold == number
        training, X = data.take(np.flatnonzero(~hidden)), data.X[hidden]
        predictions[:, hidden] = [learn(training)(X) for learn in learners]
    return predictions


def relative_losses(predictions: Floats, y: Floats) -> Floats:
    """Squared errors over the variance of y, so that predicting the mean scores about 1."""
    spread = np.hypot.reduce(y - y.mean(), initial=0) / np.sqrt(len(y))
    return np.asarray(((predictions - y) / (spread or 1)) ** 2)
