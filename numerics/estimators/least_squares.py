"""Min-norm and ridge solutions: Cholesky where it is safe, the SVD elsewhere."""

import numpy as np
import scipy.linalg
from scipy.linalg import lapack

from batchrisk.numerics.compiled import Floats

EPS = float(np.finfo(np.float64).eps)

# Cholesky factors singular Gram matrices without complaint, so their conditioning is tested.
_LEAST_RECIPROCAL_CONDITION = 1e-9


def rank_cutoff(shape: tuple[int, ...], eps: float = EPS) -> float:
    """Singular values below this share of the largest are rounding noise."""
    return max(shape[-2:]) * eps


def least_squares(X: Floats, y: Floats, penalty: float = 0.0, eps: float = EPS) -> Floats:
    """The least-norm minimiser of `mean((y - X theta)^2) + penalty |theta|^2`.

    `eps` is the precision in which X was recorded.
    """
    n, p = X.shape
    shift = n * penalty
    if n == 0 or np.isinf(shift):
        return np.zeros(p)
    cutoff = rank_cutoff(X.shape, eps)
    factor = _cholesky(X @ X.T if n <= p else X.T @ X, shift, cutoff)
    if factor is None:
        return _by_svd(X, y, shift, cutoff)

    def solve(right_side: Floats) -> Floats:
        return np.asarray(lapack.dpotrs(factor, right_side)[0], dtype=np.float64)

    # One step of refinement wins back the digits that the Gram matrix squares away.
    if n <= p:
        dual = solve(y)
        theta = dual @ X
        return theta + solve(y - X @ theta - shift * dual) @ X
    theta = solve(y @ X)
    return theta + solve((y - X @ theta) @ X - shift * theta)


def _cholesky(gram: Floats, shift: float, cutoff: float) -> Floats | None:
    gram.flat[:: len(gram) + 1] += shift
    # The matrix is symmetric, and its transpose is in the layout that LAPACK uses without a copy.
    norm = scipy.linalg.norm(gram.T, 1, check_finite=False)
    factor, failed = lapack.dpotrf(gram.T, clean=0, overwrite_a=1)
    if failed or lapack.dpocon(factor, norm)[0] < max(_LEAST_RECIPROCAL_CONDITION, 10 * cutoff**2):
        return None
    return np.asarray(factor, dtype=np.float64)


def _by_svd(X: Floats, y: Floats, shift: float, cutoff: float) -> Floats:
    left, singular, right = np.linalg.svd(X, full_matrices=False)
    rank = int(np.count_nonzero(singular > cutoff * singular[0]))
    kept = singular[:rank]
    return np.asarray((y @ left[:, :rank]) / (kept + shift / kept) @ right[:rank], dtype=np.float64)
