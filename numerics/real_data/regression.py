"""One fit to real data, with every setting as a number."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from batchrisk.numerics.estimators.batches import batch_edges
from batchrisk.numerics.estimators.stages import Ridge, Scale, pipeline
from batchrisk.numerics.formulas.compiled import Floats
from batchrisk.numerics.real_data.centring import BLOCK_ENTRIES, Centre, centre_of, contrasts
from batchrisk.numerics.real_data.data import Data, data_of, fit_data, summarise_data


@dataclass(frozen=True)
class Line:
    coefficients: Floats
    intercept: float

    def __call__(self, X: Floats) -> Floats:
        return X @ self.coefficients + self.intercept


@dataclass(frozen=True)
class Regression:
    """The defaults give min-norm with an intercept. `shuffle` is the seed of the rows' order."""

    b: float = 1
    penalty: float = 0.0
    scale: float = 1.0
    intercept: bool = True
    shuffle: int | None = None

    def __call__(self, data: Data) -> Line:
        n, penalty = len(data.y), self.penalty
        centre = centre_of(data) if self.intercept else None
        edges = batch_edges(n, self.b)
        if len(edges) <= n:
            rows = self._summaries(data, edges, centre)
        elif centre and n > 1:
            # The penalty weighs against a mean over the rows, of which there is now one fewer.
            rows, penalty = contrasts(data), penalty * n / (n - 1)
        else:
            rows = centre.removed_from(data.X, data.y, data.eps) if centre else data
        coefficients = fit_data(pipeline(Ridge(penalty), Scale(self.scale)), rows)
        return Line(coefficients, centre.intercept(coefficients) if centre else 0.0)

    def _summaries(self, data: Data, edges: NDArray[np.intp], centre: Centre | None) -> Data:
        """Shuffles and centres a block at a time, so that X is never copied whole."""
        (n, p), m = data.X.shape, len(edges) - 1
        order = None if self.shuffle is None else np.random.default_rng(self.shuffle).permutation(n)
        rows, labels = np.empty((m, p)), np.empty(m)
        step = max(1, BLOCK_ENTRIES * m // (n * p))
        for low, high in pairwise([*range(0, m, step), m]):
            span = slice(edges[low], edges[high])
            taken = span if order is None else order[span]
            block = (centre.removed_from if centre else data_of)(
                data.X[taken], data.y[taken], data.eps
            )
            own_edges = edges[low : high + 1] - edges[low]
            rows[low:high], labels[low:high] = summarise_data(block, own_edges)
        return data_of(rows, labels, data.eps)
