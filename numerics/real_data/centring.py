"""The means that an intercept takes out, which keeps it out of the norm."""

import math
from dataclasses import dataclass

import numpy as np

from batchrisk.numerics.estimators.least_squares import EPS
from batchrisk.numerics.formulas.compiled import Floats, Mask
from batchrisk.numerics.inputs.checks import as_floats
from batchrisk.numerics.real_data.data import Data

# Rows are handled in blocks of about this many entries, which stay in the processor's cache.
BLOCK_ENTRIES = 1 << 17
# A range of this many roundings is what a short sum, such as that of some shares, leaves.
_FLAT = 4


@dataclass(frozen=True)
class Centre:
    """The features' means are `origin + offset`, and the labels' mean is `label`.

    With a row as the origin, a constant column centres to exactly zero, and a large mean leaves
    no rounding behind that would count as a direction. `flat` marks the columns that vary only by
    their own rounding, which centring would otherwise turn into small but real features.
    """

    origin: Floats
    offset: Floats | float
    label: float
    flat: Mask | None = None

    def removed_from(self, X: Floats, y: Floats, eps: float) -> Data:
        centred = X - self.origin
        centred -= self.offset
        if self.flat is not None:
            centred[:, self.flat] = 0
        return Data(centred, y - self.label, eps)

    def intercept(self, coefficients: Floats) -> Floats:
        return np.asarray(self.label - coefficients @ (self.origin + self.offset))


def centre_of(data: Data) -> Centre:
    (n, p), origin = data.X.shape, data.X[0]
    step = max(1, BLOCK_ENTRIES // p)
    total = sum((data.X[start : start + step] - origin).sum(axis=0) for start in range(0, n, step))
    flat = np.ptp(data.X, axis=0) <= _FLAT * data.eps * np.abs(origin) if data.eps > EPS else None
    return Centre(origin, total / n, mean_label(data.y), flat)


def mean_label(y: Floats) -> float:
    return float(y[0] + np.mean(y - y[0]))


def supplied_centre(x_mean: object, y_mean: object) -> Centre | None:
    if x_mean is None and y_mean is None:
        return None
    if x_mean is None or y_mean is None:
        raise ValueError("give x_mean and y_mean together, or neither for no intercept")
    features, label = as_floats("x_mean", x_mean), as_floats("y_mean", y_mean)
    if features.ndim != 1 or label.ndim or not np.isfinite(np.append(features, label)).all():
        raise ValueError("x_mean must list a finite mean for each feature, and y_mean be one")
    return Centre(features.copy(), 0.0, float(label))


def same_centre(one: Centre | None, other: Centre | None) -> bool:
    if one is None or other is None:
        return one is other
    return one.label == other.label and np.array_equal(one.origin, other.origin)


def centred(data: Data, centre: Centre | None) -> Data:
    if centre is None:
        return data
    if len(centre.origin) != data.X.shape[1]:
        raise ValueError(
            f"x_mean has {len(centre.origin)} entries, and X has {data.X.shape[1]} columns"
        )
    return centre.removed_from(data.X, data.y, data.eps)


def contrasts(data: Data) -> Data:
    """n - 1 rows with the same least-squares problem as the n centred ones.

    Centred rows sum to zero. A reflection moves that dependence into the first row, which is
    dropped; independent Gaussian rows then stay independent.
    """
    whole = centred(data, centre_of(data))
    X, y, share = whole.X, whole.y, 1 / (1 + math.sqrt(len(data.y)))
    X[1:] -= share * X[0]
    return Data(X[1:], y[1:] - share * y[0], data.eps)
