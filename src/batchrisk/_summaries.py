"""`summarise`, `merge_summaries` and `SummaryStream`: BMN in pieces."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from batchrisk._display import Table, Tabulated
from batchrisk.numerics.estimators.fit import Fit
from batchrisk.numerics.estimators.least_squares import EPS
from batchrisk.numerics.formulas.compiled import Floats
from batchrisk.numerics.inputs.checks import one_number
from batchrisk.numerics.real_data.centring import Centre, centred, supplied_centre
from batchrisk.numerics.real_data.data import checked_data, data_of, fit_data
from batchrisk.numerics.real_data.distributed import is_dask, summarise_on_workers
from batchrisk.numerics.real_data.streaming import Stream, endless_size, stacked, summarise_span


@dataclass(frozen=True, eq=False)
class Summaries(Tabulated):
    """One row of `X` and one label of `y` for each batch. Together they stand for `n` rows.

    They are samples like any others: merge them, summarise them again, or solve on them.
    """

    X: Floats = field(repr=False)
    y: Floats = field(repr=False)
    n: int
    _eps: float = field(default=EPS, repr=False)
    _centre: Centre | None = field(default=None, repr=False)
    _names: tuple[object, ...] = field(default=(), repr=False)

    def __len__(self) -> int:
        return len(self.y)

    @property
    def nbytes(self) -> int:
        """The size of the rows and labels: what a link has to carry."""
        return self.X.nbytes + self.y.nbytes

    def summarise(self, b: float) -> Summaries:
        """One summary for each b of these: the next level of iterated BMN."""
        size = endless_size(one_number("b", b, infinite=True))
        X, y = summarise_span(data_of(self.X, self.y, self._eps), 0, size)
        return replace(self, X=X, y=y)

    def solve(self, *, penalty: float = 0.0, scale: float = 1.0) -> Floats:
        """The min-norm coefficients or, with a penalty, those of ridge; times `scale`."""
        fit = Fit(penalty=one_number("penalty", penalty), scale=one_number("scale", scale))
        return fit_data(fit, data_of(self.X, self.y, self._eps))

    def intercept(self, coefficients: Floats) -> float:
        """The intercept that goes with the coefficients: 0 unless means were supplied."""
        return self._centre.intercept(coefficients) if self._centre else 0.0

    def _table(self) -> Table:
        rows = {
            "summaries": len(self),
            "rows behind them": self.n,
            "features": self.X.shape[1],
            "bytes": self.nbytes,
            "centred": "yes" if self._centre else "no",
        }
        return Table("Batch summaries", list(rows.items()))


def summarise(
    X: ArrayLike,
    y: ArrayLike,
    *,
    b: float,
    x_mean: ArrayLike | None = None,
    y_mean: float | None = None,
    client: Any = None,
) -> Summaries:
    """One summary for each batch of b consecutive rows; `b=inf` makes all of them one batch.

    For an intercept, supply the whole data set's means: the weights depend on the centring.
    A Dask array is persisted on the cluster of `client` (by default the current one, if any),
    and each chunk is summarised by the worker that holds it.

    >>> summaries = summarise([[1, 0, 0], [0, 2, 0]], [1, 4], b=2)
    >>> len(summaries), summaries.solve().round(12).tolist()
    (1, [1.0, 2.0, 0.0])
    """
    size = endless_size(one_number("b", b, infinite=True))
    centre = supplied_centre(x_mean, y_mean)
    if is_dask(X):
        rows, n, eps = summarise_on_workers(X, y, size, centre, client)
        return Summaries(*rows, n, eps, centre)
    if client is not None:
        raise ValueError("client is for a Dask array, and X is not one")
    data = centred(checked_data(X, y), centre)
    return Summaries(*summarise_span(data, 0, size), len(data.y), data.eps, centre, _names_in(X))


def merge_summaries(*parts: Summaries | Iterable[Summaries]) -> Summaries:
    """The summaries side by side, in order, from several arguments or a list.

    Nothing is lost, so any tree of merges gives the same result.
    """
    found = [one for part in parts for one in (part if isinstance(part, Iterable) else [part])]
    if not found or not all(isinstance(one, Summaries) for one in found):
        raise ValueError("merge_summaries takes one or more Summaries, as summarise returns")
    first, names = found[0], next((one._names for one in found if one._names), ())
    for position, other in enumerate(found):
        if other.X.shape[1] != first.X.shape[1]:
            raise ValueError(
                f"part {position} has {other.X.shape[1]} features, "
                f"and part 0 has {first.X.shape[1]}"
            )
        _require_same_names(other._names, names, f"part {position}")
        if not np.array_equal(_means(other), _means(first)):
            raise ValueError(
                f"parts 0 and {position} were centred differently: "
                "give every part the same x_mean and y_mean"
            )
    rows = stacked([(one.X, one.y) for one in found])
    n, eps = sum(one.n for one in found), max(one._eps for one in found)
    return Summaries(*rows, n, eps, first._centre, names)


def _names_in(X: object) -> tuple[object, ...]:
    """A data frame's column names. An array has none."""
    return tuple(getattr(X, "columns", ()))


def _require_same_names(names: tuple[object, ...], earlier: tuple[object, ...], who: str) -> None:
    for position, (name, expected) in enumerate(zip(names, earlier, strict=False)):
        if name != expected:
            raise ValueError(
                f"column {position} of {who} is {name!r}, where it was {expected!r} before: "
                "give every part the same columns in the same order"
            )


def _means(summaries: Summaries) -> Floats:
    centre = summaries._centre
    return np.append(centre.origin, centre.label) if centre else np.empty(0)


class SummaryStream:
    """Takes rows in chunks of any size, and keeps only their summaries and one open batch.

    The result is that of one call of `summarise` on all the rows.

    >>> stream = SummaryStream(b=2).add([[1, 0, 0]], [1]).add([[0, 2, 0]], [4])
    >>> stream.summaries().solve().round(12).tolist()
    [1.0, 2.0, 0.0]
    """

    def __init__(
        self, b: float, *, x_mean: ArrayLike | None = None, y_mean: float | None = None
    ) -> None:
        self._stream = Stream(endless_size(one_number("b", b, infinite=True)))
        self._centre = supplied_centre(x_mean, y_mean)
        self._features: int | None = None
        self._names: tuple[object, ...] = ()

    def add(self, X: ArrayLike, y: ArrayLike) -> Self:
        """The next rows. A chunk that is refused leaves the stream as it was."""
        if np.shape(X)[:1] == np.shape(y) == (0,):
            return self
        chunk = centred(checked_data(X, y), self._centre)
        if self._features not in (None, chunk.X.shape[1]):
            raise ValueError(
                f"this chunk has {chunk.X.shape[1]} columns, and earlier ones had {self._features}"
            )
        _require_same_names(_names_in(X), self._names, "this chunk")
        self._features, self._names = chunk.X.shape[1], self._names or _names_in(X)
        self._stream.add(chunk)
        return self

    def summaries(self) -> Summaries:
        """Those of the rows so far, with a short last batch if need be. More rows may follow."""
        if not self._stream.seen:
            raise ValueError("the stream has no rows yet: call add first")
        stream = self._stream
        return Summaries(*stream.rows(), stream.seen, stream.eps, self._centre, self._names)
