"""Whether features look isotropic: uncorrelated, and of equal variance."""

import math
from dataclasses import dataclass

import numpy as np
import scipy.linalg

from batchrisk.numerics.estimators.least_squares import EPS, rank_cutoff
from batchrisk.numerics.formulas.compiled import Floats
from batchrisk.numerics.real_data.data import Data

# In smaller tables, the tests below would pass almost anything.
LEAST_ROWS, LEAST_FEATURES = 30, 10
# In units of each statistic's scatter. A false alarm only costs a cross-validation.
_ALARM = 4


@dataclass(frozen=True)
class Decomposition:
    """The min(n, p) leading eigenvalues of X X', ascending, scaled so that all n have mean 1.

    `energies` are the labels' squared components along them, and `outside` is the rest, in any
    one unit. `row_norms` is the diagonal of X X', and `variance` the mean square of X.
    """

    n: int
    p: int
    eigenvalues: Floats
    energies: Floats
    outside: float
    row_norms: Floats
    variance: float

    @property
    def effective_rank(self) -> float:
        """The sample covariance's trace over its largest eigenvalue."""
        return self.n / float(self.eigenvalues[-1]) if self.eigenvalues.any() else 0.0


def decompose(data: Data) -> Decomposition:
    (n, p), unit = data.X.shape, data.largest or 1.0
    X, y = data.X / unit, data.y / (np.abs(data.y).max() or 1)
    row_norms = np.vecdot(X, X)
    values, vectors = scipy.linalg.eigh(X @ X.T if n <= p else X.T @ X, driver="evd")
    present = values > rank_cutoff(X.shape, EPS) * values[-1]
    values = np.where(present, values, 0)
    if n <= p:
        energies, outside = (y @ vectors) ** 2, 0.0
    else:
        along = np.where(present, y @ X @ vectors, 0) / np.where(present, values, 1)
        residual = y - X @ (vectors @ along)
        energies, outside = along**2 * values, float(residual @ residual)
    mean = float(row_norms.mean()) or 1.0
    return Decomposition(
        n, p, values / mean, energies, outside, row_norms / mean, mean / p * unit * unit
    )


def objection(found: Decomposition) -> str | None:
    """Why the isotropic theory does not apply, or None if nothing speaks against it."""
    n, p = found.n, found.p
    if n < LEAST_ROWS or p < LEAST_FEATURES:
        return (
            f"the table is too small to tell (that takes over {LEAST_ROWS} rows "
            f"and at least {LEAST_FEATURES} features)"
        )
    # Isotropic singular values fill |sqrt(p) - sqrt(n)| to sqrt(p) + sqrt(n) (Marchenko-Pastur),
    # and the extreme ones scatter on the Tracy-Widom scale.
    margin = _ALARM * (1 / math.sqrt(n) + 1 / math.sqrt(p)) ** (1 / 3) / 2
    least, greatest = np.sqrt(p * found.eigenvalues[[0, -1]])
    edge = math.sqrt(p) + math.sqrt(n)
    if greatest > edge + margin:
        return (
            f"the strongest direction has {(greatest / edge) ** 2:.3g} times the variance "
            "that isotropic features would give it"
        )
    if least == 0 or least < abs(math.sqrt(p) - math.sqrt(n)) - margin:
        return "some rows or columns repeat others, exactly or nearly"
    # Products of different rows estimate tr(Sigma^2)/tr(Sigma)^2, which is 1/p if isotropic.
    diagonal = float(found.row_norms @ found.row_norms)
    dispersion = p * (found.eigenvalues @ found.eigenvalues - diagonal) / (n * n - diagonal) - 1
    if dispersion > _ALARM * 2 / n:
        return f"the covariance's eigenvalues vary by about {math.sqrt(dispersion):.0%}"
    return None


def order_objection(y: Floats) -> str | None:
    """The theory's batches are random, which those of sorted or drifting rows are not."""
    deviations = y - y.mean()
    deviations /= np.hypot.reduce(deviations, initial=0) or 1
    correlation = float(deviations[1:] @ deviations[:-1])
    if abs(correlation) <= _ALARM / math.sqrt(len(y)):
        return None
    return f"neighbouring rows' labels have correlation {correlation:.2f}, and are not shuffled"
