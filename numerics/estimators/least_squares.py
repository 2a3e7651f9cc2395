"""Min-norm and ridge solutions: Cholesky where it is safe, the SVD elsewhere."""

import numpy as np
import scipy.linalg
from scipy.linalg import blas, lapack

from batchrisk.numerics.formulas.compiled import Floats

EPS = float(np.finfo(np.float64).eps)

# Cholesky factors singular Gram matrices without complaint, so their conditioning is tested.
_SAFE_CONDITIONING = 1e-9
_ACCURATE_CONDITIONING = 1e-4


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
    factor, conditioning = _cholesky(X if n <= p else X.T, shift)
    if conditioning < max(_SAFE_CONDITIONING, 10 * cutoff**2):
        return _by_svd(X, y, shift, cutoff)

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


def _by_svd(X: Floats, y: Floats, shift: float, cutoff: float) -> Floats:
    left, singular, right = np.linalg.svd(X, full_matrices=False)
    rank = int(np.count_nonzero(singular > cutoff * singular[0]))
    kept = singular[:rank]
    return np.asarray((y @ left[:, :rank]) / (kept + shift / kept) @ right[:rank], dtype=np.float64)
