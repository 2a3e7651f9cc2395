"""Predictions for rows that a fit has not seen."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from batchrisk.numerics.formulas.compiled import Floats
from batchrisk.numerics.real_data.data import Data

FOLDS = 5

Learner = Callable[[Data], Callable[[Floats], Floats]]


def assign_folds(X: Floats, seed: int, splits: int = 1) -> list[NDArray[np.intp]]:
    """For each random split, a fold for each row; fewer folds if there are fewer distinct rows.

    Repeated rows share a fold, since an interpolator would be rewarded for remembering one.
    """
    groups: dict[int, int] = {}
    # Adding zero makes the two floating-point zeros one.
    digests = (hash((row + 0.0).tobytes()) for row in X)
    group = [groups.setdefault(digest, len(groups)) for digest in digests]
    rng = np.random.default_rng(seed)
    return [(rng.permutation(len(groups)) % FOLDS)[group] for _ in range(splits)]


def reported_folds(data: Data, seed: int) -> NDArray[np.intp]:
    """The folds for errors that users see, once it is clear that those will mean something."""
    (fold,) = assign_folds(data.X, seed)
    if fold.max() + 1 < FOLDS:
        raise ValueError(
            f"cross-validation needs at least {FOLDS} distinct rows, not {fold.max() + 1}"
        )
    if np.ptp(data.y) == 0:
        raise ValueError(f"the target is {data.y[0]:g} in every row")
    return fold


def held_out(learn: Learner, data: Data, fold: NDArray[np.intp]) -> Floats:
    """Each row's prediction, along the last axis, from the other folds in their own order."""
    parts = [
        learn(data.take(np.flatnonzero(fold != number)))(data.X[fold == number])
        for number in np.unique(fold)
    ]
    predictions = np.empty((*parts[0].shape[:-1], len(fold)))
    predictions[..., np.argsort(fold, kind="stable")] = np.concatenate(parts, axis=-1)
    return predictions


def relative_losses(predictions: Floats, y: Floats) -> Floats:
    """Squared errors over the variance of y, so that predicting the mean scores about 1."""
    spread = np.hypot.reduce(y - y.mean(), initial=0) / np.sqrt(len(y))
    return np.asarray(((predictions - y) / (spread or 1)) ** 2)
