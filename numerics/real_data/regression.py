"""One fit to real data, with every setting as a number."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import scipy.sparse
from numpy.typing import NDArray
from scipy.linalg import blas

from batchrisk.numerics.estimators.batches import batch_edges
from batchrisk.numerics.estimators.least_squares import ridge_path
from batchrisk.numerics.estimators.stages import Ridge, Scale, pipeline
from batchrisk.numerics.estimators.summaries import LabelRule, Weights, row_weights
from batchrisk.numerics.formulas.compiled import Floats
from batchrisk.numerics.real_data.centring import (
    BLOCK_ENTRIES,
    Centre,
    centre_of,
    centred,
    contrasts,
    mean_label,
)
from batchrisk.numerics.real_data.data import Data, fit_data, summarise_data

_ROWS_INSPECTED = 32
# In units of a column's range. Up to here, centring afterwards costs no more than a digit.
_LARGEST_OFFSET = 4


@dataclass(frozen=True)
class Line:
    """A linear predictor; or several, with a row of coefficients and of predictions for each."""

    coefficients: Floats
    centre: Centre | None

    @property
    def intercept(self) -> Floats | float:
        return self.centre.intercept(self.coefficients) if self.centre else 0.0

    def __call__(self, X: Floats) -> Floats:
        return np.asarray((X @ self.coefficients.T + self.intercept).T)


@dataclass(frozen=True)
class Reduced:
    """The rows on which the last step is solved. A penalty counts `weight` times on them."""

    rows: Data
    centre: Centre | None
    weight: float = 1.0

    def line(self, penalty: float, scale: float) -> Line:
        solver = pipeline(Ridge(penalty * self.weight), Scale(scale))
        return Line(fit_data(solver, self.rows), self.centre)

    def path(self, penalties: Floats, scale: float) -> Line:
        """A line for each penalty. A single one needs no decomposition."""
        if len(penalties) == 1:
            return Line(self.line(float(penalties[0]), scale).coefficients[None], self.centre)
        solved = ridge_path(self.rows.X, self.rows.y, penalties * self.weight, self.rows.eps)
        return Line(scale * solved, self.centre)


@dataclass(frozen=True)
class Regression:
    """The defaults give min-norm with an intercept. `shuffle` is the seed of the rows' order."""

    b: float = 1
    penalty: float = 0.0
    scale: float = 1.0
    intercept: bool = True
    shuffle: int | None = None
    weights: Weights = None

    def __call__(self, data: Data) -> Line:
        return self.reduced(data).line(self.penalty, self.scale)

    def reduced(self, data: Data) -> Reduced:
        n, edges = len(data.y), batch_edges(len(data.y), self.b)
        # The sparse product would copy an X that is stored by columns.
        if len(edges) <= n and self.weights and data.X.flags.c_contiguous and _near_origin(data.X):
            return self._by_sparse_product(data, edges, self.weights)
        centre = centre_of(data) if self.intercept else None
        if len(edges) <= n:
            return Reduced(self._summaries(data, edges, centre), centre)
        if centre and n > 1:
            # The penalty weighs against a mean over the rows, of which there is now one fewer.
            return Reduced(contrasts(data), centre, n / (n - 1))
        return Reduced(centred(data, centre), centre)

    def _order(self, n: int) -> NDArray[np.intp] | None:
        return None if self.shuffle is None else np.random.default_rng(self.shuffle).permutation(n)

    def _by_sparse_product(self, data: Data, edges: NDArray[np.intp], rule: LabelRule) -> Reduced:
        """Weights that ignore X make the summaries one sparse product with it."""
        order = self._order(len(data.y))
        order = np.arange(len(data.y)) if order is None else order
        centre = Centre(data.means, 0.0, mean_label(data.y)) if self.intercept else None
        y = data.y[order] - centre.label if centre else data.y[order]
        weights = row_weights(y, edges, rule)
        rows = np.asarray(scipy.sparse.csr_array((weights, order, edges)) @ data.X)
        if centre:
            totals = np.add.reduceat(weights, edges[:-1])
            rows = blas.dger(-1.0, centre.origin, totals, a=rows.T, overwrite_a=1).T
        return Reduced(Data(rows, np.add.reduceat(weights * y, edges[:-1]), data.eps), centre)

    def _summaries(self, data: Data, edges: NDArray[np.intp], centre: Centre | None) -> Data:
        """Shuffles and centres a block at a time, so that X is never copied whole."""
        (n, p), m = data.X.shape, len(edges) - 1
        order = self._order(n)
        rows, labels = np.empty((m, p)), np.empty(m)
        step = max(1, BLOCK_ENTRIES * m // (n * p))
        for low, high in pairwise([*range(0, m, step), m]):
            span = slice(edges[low], edges[high])
            taken = span if order is None else order[span]
            block = (centre.removed_from if centre else Data)(
                data.X[taken], data.y[taken], data.eps
            )
            own_edges = edges[low : high + 1] - edges[low]
            rows[low:high], labels[low:high] = summarise_data(block, own_edges, self.weights)
        return Data(rows, labels, data.eps)


def _near_origin(X: Floats) -> bool:
    """Whether the means are small enough to be taken out after the rows are summed."""
    rows = X[:: 1 + len(X) // _ROWS_INSPECTED]
    return bool((np.abs(rows[0]) / _LARGEST_OFFSET <= np.ptp(rows, axis=0)).all())
