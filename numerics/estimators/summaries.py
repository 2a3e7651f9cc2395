"""One summary row for each batch."""

from collections.abc import Callable, Iterator
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from batchrisk.numerics.compiled import Floats
from batchrisk.numerics.estimators.batches import BatchSize, batch_edges
from batchrisk.numerics.estimators.least_squares import EPS, rank_cutoff

Weights = Literal["min-norm", "equal", "signs"]

# Up to here a batch's Gram matrix loses no more than about five digits.
_GRAM_CONDITION_LIMIT = 1e5
# Batches are handled in runs of about this many entries, which bounds every temporary copy.
_RUN_ENTRIES = 1 << 16
# Data is brought near unit size first, so a batch this small is zero beside the others.
_NEGLIGIBLE = 1e-100

_LABEL_RULES: dict[str, Callable[[Floats], Floats]] = {"equal": np.ones_like, "signs": np.sign}


def summarise(
    X: Floats, y: Floats, b: BatchSize, eps: float = EPS, weights: Weights = "min-norm"
) -> tuple[Floats, Floats]:
    """Each batch's rows and labels, combined with unit-length weights."""
    edges = batch_edges(len(y), b)
    if len(edges) > len(y):
        return X, y
    rows, labels = np.empty((len(edges) - 1, X.shape[1])), np.empty(len(edges) - 1)
    for batches, X_run, y_run in _runs(X, y, edges):
        if y_run.shape[1] == 1:
            rows[batches], labels[batches] = X_run[:, 0], y_run[:, 0]
            continue
        # The direction of the weights does not depend on the size of the labels.
        directions = _unit(y_run)
        if weights == "min-norm":
            a, combined = _solve_batches(X_run, directions, eps)
        else:
            a = _LABEL_RULES[weights](directions)
            combined = _combine(a, X_run)
        if (zero := ~a.any(axis=1)).any():
            a[zero], combined[zero] = 1, X_run[zero].sum(axis=1)
        length = _length(a)
        combined /= length[:, None]
        rows[batches], labels[batches] = combined, np.vecdot(a, y_run) / length
    return rows, labels


def mean_of_solutions(X: Floats, y: Floats, b: BatchSize, eps: float = EPS) -> Floats:
    """The plain mean of the batches' own min-norm solutions."""
    edges = batch_edges(len(y), b)
    total = np.zeros(X.shape[1])
    for _, X_run, y_run in _runs(X, y, edges):
        total += _solve_batches(X_run, y_run, eps)[1].sum(axis=0)
    return total / (len(edges) - 1)


def _runs(
    X: Floats, y: Floats, edges: NDArray[np.intp]
) -> Iterator[tuple[NDArray[np.intp], Floats, Floats]]:
    """Stacks of equally long batches, each with the batches' numbers."""
    sizes = np.diff(edges)
    for size in np.unique(sizes).tolist():
        same = np.flatnonzero(sizes == size)
        step = max(1, _RUN_ENTRIES // (size * X.shape[1]))
        for start in range(0, len(same), step):
            batches = same[start : start + step]
            if batches[-1] - batches[0] == len(batches) - 1:
                span = slice(edges[batches[0]], edges[batches[-1] + 1])
                yield batches, X[span].reshape(len(batches), size, -1), y[span].reshape(-1, size)
            else:
                rows = edges[batches, None] + np.arange(size)
                yield batches, X[rows], y[rows]


def _solve_batches(X: Floats, y: Floats, eps: float) -> tuple[Floats, Floats]:
    """For each batch of a stack, `a = pinv(X X') y` and its min-norm solution `X' a`."""
    cutoff = rank_cutoff(X.shape, eps)
    wide = X.shape[1] <= X.shape[2]
    gram = X @ X.mT if wide else X.mT @ X
    safe = np.linalg.cond(gram, 1) < min(_GRAM_CONDITION_LIMIT, 0.1 / cutoff**2)
    safe &= gram[:, 0, 0] > _NEGLIGIBLE**2
    gram[~safe] = np.eye(gram.shape[1])
    if wide:
        a = _solve(gram, y)
        solutions = _combine(a, X)
    else:
        solutions = _solve(gram, _combine(y, X))
        a = _combine(_solve(gram, solutions), X.mT)
        # Labels that the rows cannot explain at all need the SVD's test for zero.
        safe &= _length(_combine(solutions, X.mT)) > _GRAM_CONDITION_LIMIT * cutoff * _length(y)
    if not safe.all():
        a[~safe], solutions[~safe] = _solve_by_svd(X[~safe], y[~safe], cutoff)
    return a, solutions


def _solve_by_svd(X: Floats, y: Floats, cutoff: float) -> tuple[Floats, Floats]:
    left, singular, right = np.linalg.svd(X, full_matrices=False)
    kept = singular > np.maximum(cutoff * singular[:, :1], _NEGLIGIBLE)
    explained = _combine(y, left) * kept
    # Equal rows with opposite labels explain nothing, and must not leave rounding as a direction.
    explained[_length(explained) <= 4 * cutoff * _length(y)] = 0
    divisor = np.where(kept, singular, 1)
    return _combine(explained / divisor**2, left.mT), _combine(explained / divisor, right)


def _solve(matrices: Floats, vectors: Floats) -> Floats:
    return np.asarray(np.linalg.solve(matrices, vectors[:, :, None])[:, :, 0], dtype=np.float64)


def _combine(a: Floats, X: Floats) -> Floats:
    return (a[:, None, :] @ X)[:, 0]


def _length(vectors: Floats) -> Floats:
    return np.asarray(np.hypot.reduce(vectors, axis=1, initial=0))


def _unit(vectors: Floats) -> Floats:
    length = _length(vectors)[:, None]
    return vectors / np.where(length > 0, length, 1)
