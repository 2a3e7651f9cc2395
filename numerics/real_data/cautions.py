"""Warnings from a glance at a few rows, which is cheap enough for every fit."""

import math
import warnings

import numpy as np

from batchrisk.numerics.estimators.least_squares import rank_cutoff
from batchrisk.numerics.formulas.compiled import Floats
from batchrisk.numerics.real_data.data import Data
from batchrisk.numerics.real_data.request import Request

_ROWS = 48
# A glance is rough, so it speaks only of features that are far from isotropic.
_INFLATION, _CROWDING = 10, 0.25


def warn_at_a_glance(request: Request, data: Data) -> None:
    rows = data.X[:: math.ceil(len(data.X) / _ROWS)]
    for message in filter(None, [_crowded(request, rows), _drowned(request, rows, data)]):
        warnings.warn(message, stacklevel=3)


def _crowded(request: Request, rows: Floats) -> str | None:
    """A given b that is plainly too large, with no cross-validated penalty to hold it."""
    b = request.b
    if b is None or b == 1 or request.penalty is None or len(rows) < _ROWS // 4:
        return None
    rows = rows - rows.mean(axis=0) if request.intercept else rows
    rows = rows / (np.abs(rows).max() or 1)
    gram = rows @ rows.T
    norms, pairs = np.diag(gram), np.triu_indices(len(rows), 1)
    # This estimates tr(Sigma^2)/tr(Sigma)^2, which max(s)/sum(s) is never below.
    share = np.sum(gram[pairs] ** 2) / (np.sum(np.outer(norms, norms)[pairs]) or 1)
    if request.intercept:
        # Centring alone makes the rows' squared correlation about one over their number squared.
        share -= 1 / (len(rows) - 1) ** 2
    if share * rows.shape[1] < _INFLATION or b * share < _CROWDING:
        return None
    return (
        f"the features are far from isotropic (about {1 / share:.3g} directions carry their "
        f"variance), so b = {b:g} can be far worse than b = 1, or than predicting the mean; "
        "give weights='labels' and penalty='auto' (--weights labels --penalty auto), "
        "or a batch size of 'auto'"
    )


def _drowned(request: Request, rows: Floats, data: Data) -> str | None:
    """Columns that vary, but by less than the arithmetic's rounding of another."""
    spread, size = np.ptp(rows, axis=0), np.abs(rows).max(axis=0)
    scale = spread if request.intercept else size
    varies = spread > math.sqrt(data.eps) * size
    lost = np.flatnonzero(varies & (scale < rank_cutoff(data.X.shape) * scale.max()))
    # With more columns than rows, the least norm has no use for such columns in any case.
    if not lost.size or len(data.X) <= rows.shape[1]:
        return None
    return (
        f"{lost.size} feature(s), the first at index {lost[0]}, are so small beside that at index "
        f"{scale.argmax()} that they count as rounding: bring the columns to like sizes"
    )
