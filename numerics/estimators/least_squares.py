"""Min-norm and ridge solutions: Cholesky where it is safe, the SVD elsewhere."""

import math

import numpy as np
import scipy.linalg
from numpy.typing import NDArray
from scipy.linalg import blas, lapack

from batchrisk.numerics.formulas.compiled import Floats

EPS = float(np.finfo(np.float64).eps)

# Cholesky factors singular Gram matrices without complaint, so their conditioning is tested.
_SAFE_CONDITIONING = 1e-9
_ACCURATE_CONDITIONING = 1e-4


def rank_cutoff(shape: tuple[int, ...], eps: float = EPS) -> float:
    """Singular values below this share of the largest are rounding noise."""
    # Without the cap, a long table in single precision would lose directions that are plainly real.
    return min(max(shape[-2:]) * eps, math.sqrt(eps))


def truncated_svd(X: Floats, eps: float = EPS) -> tuple[Floats, Floats, Floats]:
    """The thin SVD of a matrix or a stack of them, with 0 for singular values that are rounding.

    The arithmetic's rounding is relative to the whole matrix. That of a coarser record, such as
    single precision, is relative to each column, so a column that is merely small is kept.
    """
    left, singular, right = np.linalg.svd(X, full_matrices=False)
    cutoff, floor = rank_cutoff(X.shape, eps), rank_cutoff(X.shape) * singular[..., :1]
    rank = _rank(singular, cutoff)
    if (rank < np.count_nonzero(singular > floor, axis=-1, keepdims=True)).any():
        sizes = np.linalg.norm(X, axis=-2, keepdims=True)
        balanced = X / np.where(sizes > floor[..., None], sizes, np.inf)
        balanced_rank = _rank(np.asarray(np.linalg.svdvals(balanced), dtype=np.float64), cutoff)
        for at in np.ndindex(X.shape[:-2]):
            if balanced_rank[at] > rank[at]:
                cleaned = _without_rounding(X[at], cutoff)
                left[at], singular[at], right[at] = np.linalg.svd(cleaned, full_matrices=False)
        rank = np.maximum(rank, balanced_rank)
    kept = (np.arange(singular.shape[-1]) < rank) & (singular > floor)
    return left, np.where(kept, singular, 0), right


def _rank(singular: Floats, cutoff: float) -> NDArray[np.intp]:
    return np.asarray(np.count_nonzero(singular > cutoff * singular[..., :1], -1, keepdims=True))


def _without_rounding(X: Floats, cutoff: float) -> Floats:
    """X, with each column that repeats larger ones to within its rounding made to do so exactly.

    Otherwise the rounding of a large column could outweigh a small column, and mix with it.
    """
    basis, triangle, order = scipy.linalg.qr(X, mode="economic", pivoting=True)
    remaining = np.hypot.accumulate(np.abs(triangle[::-1]), axis=0)[::-1]
    triangle[remaining <= cutoff * remaining[0]] = 0
    return np.asarray(basis @ triangle[:, np.argsort(order)])


def least_squares(X: Floats, y: Floats, penalty: float = 0.0, eps: float = EPS) -> Floats:
    """The least-norm minimiser of `mean((y - X theta)^2) + penalty |theta|^2`.

    `eps` is the precision in which X was recorded.
    """
    n, p = X.shape
    shift = n * penalty
    if n == 0 or np.isinf(shift):
        return np.zeros(p)
    factor, conditioning = _cholesky(X if n <= p else X.T, shift)
    if conditioning < _safe_conditioning(X, eps):
        return np.asarray(_by_svd(X, y, np.array([shift]), eps)[0])

    def solve(right_side: Floats) -> Floats:
        return np.asarray(lapack.dpotrs(factor, right_side, lower=1)[0], dtype=np.float64)

    # One step of refinement wins back the digits that the Gram matrix squares away.
    refine = conditioning < _ACCURATE_CONDITIONING
    if n <= p:
        dual = solve(y)
        theta = dual @ X
        return theta + solve(y - X @ theta - shift * dual) @ X if refine else theta
    theta = solve(y @ X)
    return theta + solve((y - X @ theta) @ X - shift * theta) if refine else theta


def ridge_path(X: Floats, y: Floats, penalties: Floats, eps: float = EPS) -> Floats:
    """`least_squares` at each penalty, one a row, from one decomposition."""
    shifts, wide = len(y) * penalties, X.shape[0] <= X.shape[1]
    values, vectors = scipy.linalg.eigh(X @ X.T if wide else X.T @ X, driver="evd")
    if values[0] <= _safe_conditioning(X, eps) * values[-1]:
        return _by_svd(X, y, shifts, eps)
    solved = ((y if wide else y @ X) @ vectors / (values + shifts[:, None])) @ vectors.T
    return np.asarray(solved @ X if wide else solved)


def _safe_conditioning(X: Floats, eps: float) -> float:
    return max(_SAFE_CONDITIONING, 10 * rank_cutoff(X.shape, eps) ** 2)


def _cholesky(rows: Floats, shift: float) -> tuple[Floats, float]:
    """The factor of the rows' shifted Gram matrix, and about one over its condition number."""
    # BLAS takes column-major arrays without a copy, and fills only the lower triangle.
    column_major = rows.flags.f_contiguous
    gram = blas.dsyrk(1.0, rows if column_major else rows.T, trans=not column_major, lower=1)
    gram.flat[:: len(gram) + 1] += shift
    norm = sum(scipy.linalg.norm(gram, order, check_finite=False) for order in (1, np.inf))
    factor, failed = lapack.dpotrf(gram, lower=1, clean=0, overwrite_a=1)
    conditioning = 0.0 if failed else float(lapack.dpocon(factor, norm, uplo="L")[0])
    return np.asarray(factor, dtype=np.float64), conditioning


def _by_svd(X: Floats, y: Floats, shifts: Floats, eps: float) -> Floats:
    left, singular, right = truncated_svd(X, eps)
    rank = np.count_nonzero(singular)
    kept = singular[:rank]
    return np.asarray((y @ left[:, :rank]) / (kept + shifts[:, None] / kept) @ right[:rank])
