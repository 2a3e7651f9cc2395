"""One summary row for each batch."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from batchrisk.numerics.estimators.batches import BatchSize, batch_edges
from batchrisk.numerics.estimators.least_squares import EPS, rank_cutoff, truncated_svd
from batchrisk.numerics.formulas.compiled import Floats, Mask

# From the labels of equally long batches, one batch a row, to their weights at any length.
LabelRule = Callable[[Floats], Floats]
# None stands for the paper's weights, which depend on the features too.
Weights = LabelRule | None

# Up to here a batch's Gram matrix loses no more than about five digits.
_GRAM_CONDITION_LIMIT = 1e5
# Batches are handled in runs of about this many entries, which bounds every temporary copy.
_RUN_ENTRIES = 1 << 18
# Data is brought near unit size first, so a batch this small is zero beside the others.
_NEGLIGIBLE = 1e-100


def _only_largest(labels: Floats) -> Floats:
    weights = np.zeros_like(labels)
    weights[np.arange(len(labels)), np.abs(labels).argmax(axis=1)] = 1
    return weights


WEIGHT_RULES: dict[str, Weights] = {
    "min-norm": None,
    "labels": np.copy,
    "equal": np.ones_like,
    "signs": np.sign,
    "largest": _only_largest,
}


def summarise(
    X: Floats, y: Floats, b: BatchSize, eps: float = EPS, weights: Weights = None
) -> tuple[Floats, Floats]:
    """Each batch's rows and labels, combined with unit-length weights."""
    return summarise_batches(X, y, batch_edges(len(y), b), eps, weights)


def summarise_batches(
    X: Floats, y: Floats, edges: NDArray[np.intp], eps: float = EPS, weights: Weights = None
) -> tuple[Floats, Floats]:
    """`summarise`, where batch j is rows `edges[j]` up to `edges[j + 1]`."""
    if len(edges) > len(y):
        return X, y
    rows, labels = np.empty((len(edges) - 1, X.shape[1])), np.empty(len(edges) - 1)
    for batches, X_run, y_run in _runs(X, y, edges):
        if isinstance(batches, slice):
            labels[batches] = _summarise_run(X_run, y_run, eps, weights, out=rows[batches])
        else:
            scattered = np.empty((len(batches), X.shape[1]))
            labels[batches] = _summarise_run(X_run, y_run, eps, weights, out=scattered)
            rows[batches] = scattered
    return rows, labels


def row_weights(y: Floats, edges: NDArray[np.intp], rule: LabelRule) -> Floats:
    """Each row's weight in the summary of its batch, under a rule that looks only at labels."""
    sizes, weights = np.diff(edges), np.ones(len(y))
    for size in np.unique(sizes[sizes > 1]):
        rows = edges[:-1][sizes == size, None] + np.arange(size)
        a = rule(y[rows])
        a[_length(a) == 0] = 1
        weights[rows] = _unit(a)
    return weights


def own_solutions(X: Floats, y: Floats, edges: NDArray[np.intp], eps: float = EPS) -> Floats:
    """Each batch's own min-norm solution, one a row."""
    rows = np.empty((len(edges) - 1, X.shape[1]))
    for batches, X_run, y_run in _runs(X, y, edges):
        a, delicate, solutions = _solve_batches(X_run, y_run, eps)
        found = _combine(a, X_run)
        found[delicate] = solutions
        rows[batches] = found
    return rows


def _summarise_run(X: Floats, y: Floats, eps: float, weights: Weights, out: Floats) -> Floats:
    """Writes the summaries' rows to `out`, and returns their labels."""
    if y.shape[1] == 1:
        out[:] = X[:, 0]
        return y[:, 0]
    delicate, solutions = np.zeros(len(y), dtype=bool), out[:0]
    if weights is None:
        # The direction of the weights does not depend on the size of the labels.
        a, delicate, solutions = _solve_batches(X, _unit(y), eps)
    else:
        a = weights(y)
    zero = _length(a) == 0
    a[zero] = 1
    length = _length(a)[:, None]
    np.matmul((a / length)[:, None, :], X, out=out[:, None, :])
    out[delicate & ~zero] = (solutions / length[delicate])[~zero[delicate]]
    return np.asarray(np.vecdot(a / length, y))


def _runs(
    X: Floats, y: Floats, edges: NDArray[np.intp]
) -> Iterator[tuple[NDArray[np.intp] | slice, Floats, Floats]]:
    """Stacks of equally long batches, each with the batches' numbers."""
    sizes = np.diff(edges)
    for size in np.unique(sizes).tolist():
        same = np.flatnonzero(sizes == size)
        step = max(1, _RUN_ENTRIES // (size * X.shape[1]))
        for start in range(0, len(same), step):
            batches = same[start : start + step]
            if batches[-1] - batches[0] == len(batches) - 1:
                span = slice(edges[batches[0]], edges[batches[-1] + 1])
                stack = X[span].reshape(len(batches), size, -1), y[span].reshape(-1, size)
                yield slice(batches[0], batches[-1] + 1), *stack
            else:
                rows = edges[batches, None] + np.arange(size)
                yield batches, X[rows], y[rows]


def _solve_batches(X: Floats, y: Floats, eps: float) -> tuple[Floats, Mask, Floats]:
    """`a = pinv(X X') y` for each batch of a stack.

    Also which batches are too ill-conditioned for `X' a`, and their solutions from the SVD.
    """
    cutoff = rank_cutoff(X.shape, eps)
    wide = X.shape[1] <= X.shape[2]
    gram = _gram(X if wide else X.mT)
    safe = np.linalg.cond(gram, 1) < min(_GRAM_CONDITION_LIMIT, 0.1 / cutoff**2)
    safe &= gram[:, 0, 0] > _NEGLIGIBLE**2
    gram[~safe] = np.eye(gram.shape[1])
    if wide:
        a = _solve(gram, y)
    else:
        fitted = _solve(gram, _combine(y, X))
        a = _combine(_solve(gram, fitted), X.mT)
        # Labels that the rows cannot explain at all need the SVD's test for zero.
        safe &= _length(_combine(fitted, X.mT)) > _GRAM_CONDITION_LIMIT * cutoff * _length(y)
    solutions = np.empty((0, X.shape[2]))
    if not safe.all():
        a[~safe], solutions = _solve_by_svd(X[~safe], y[~safe], eps)
    return a, ~safe, solutions


def _gram(X: Floats) -> Floats:
    # For a few rows, separate dot products are faster than BLAS's matrix product.
    return np.asarray(np.vecdot(X[:, :, None], X[:, None]) if X.shape[1] <= 4 else X @ X.mT)


def _solve_by_svd(X: Floats, y: Floats, eps: float) -> tuple[Floats, Floats]:
    left, singular, right = truncated_svd(X, eps)
    kept = singular > _NEGLIGIBLE
    explained = _combine(y, left) * kept
    # Equal rows with opposite labels explain nothing, and must not leave rounding as a direction.
    explained[_length(explained) <= 4 * rank_cutoff(X.shape, eps) * _length(y)] = 0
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
