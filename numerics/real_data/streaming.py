"""Rows that arrive in chunks, summarised as if they had come together."""

import sys
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np

from batchrisk.numerics.estimators.batches import batch_starts, exact_size
from batchrisk.numerics.estimators.summaries import WEIGHT_RULES
from batchrisk.numerics.formulas.compiled import Floats
from batchrisk.numerics.inputs.checks import one_number
from batchrisk.numerics.real_data.data import Data, summarise_data
from batchrisk.numerics.real_data.request import weights_name

Rows = tuple[Floats, Floats]
Names = tuple[object, ...]


@dataclass(frozen=True)
class Batching:
    """How rows become summaries, where their number is not yet known."""

    size: Fraction
    weights: str

    def summarise(self, data: Data, first: int = 0) -> Rows:
        """Summaries of rows numbered from `first`, at which a batch starts."""
        rows = len(data.y)
        starts = batch_starts(first, first + rows - 1, self.size) - first
        return summarise_data(data, np.append(starts, rows), WEIGHT_RULES[self.weights])


def checked_batching(b: object, weights: object) -> Batching:
    size = exact_size(one_number("b", b, infinite=True), sys.maxsize)
    return Batching(size, weights_name(weights))


def joined_names(earlier: Names, names: Names, who: str) -> Names:
    """The columns' names once `who` joins the earlier parts. An array has none to contradict."""
    for position, (name, expected) in enumerate(zip(names, earlier, strict=False)):
        if name != expected:
            raise ValueError(
                f"column {position} of {who} is {name!r}, where it was {expected!r} before: "
                "give every part the same columns in the same order"
            )
    return earlier or names


def stacked(parts: list[Rows]) -> Rows:
    return np.concatenate([X for X, _ in parts]), np.concatenate([y for _, y in parts])


@dataclass
class Stream:
    """Keeps the summaries of finished batches, and the rows of the one that is still open."""

    batching: Batching
    seen: int = 0
    eps: float = 0.0
    features: int | None = None
    names: Names = ()
    _finished: list[Rows] = field(default_factory=list)
    _open: list[Rows] = field(default_factory=list)
    _open_from: int = 0

    def add(self, chunk: Data, names: Names) -> None:
        if self.features not in (None, columns := chunk.X.shape[1]):
            raise ValueError(
                f"this chunk has {columns} columns, and earlier ones had {self.features}"
            )
        self.features, self.names = columns, joined_names(self.names, names, "this chunk")
        first, self.seen = self.seen, self.seen + len(chunk.y)
        self.eps = max(self.eps, chunk.eps)
        starts = batch_starts(first, self.seen, self.batching.size) - first
        low, high = (int(starts[0]), int(starts[-1])) if starts.size else (0, 0)
        self._hold(chunk, slice(low))
        if starts.size:
            self._finished += self._open_summary()
            self._open, self._open_from = [], first + high
        if low < high:
            whole = chunk.take(slice(low, high))
            self._finished.append(self.batching.summarise(whole, first + low))
        self._hold(chunk, slice(high, None))

    def rows(self) -> Rows:
        """Every summary so far, with the open batch as a short last one."""
        return stacked(self._finished + self._open_summary())

    def _hold(self, chunk: Data, rows: slice) -> None:
        # Copies: a view would keep the whole chunk alive, and its owner may refill it.
        if len(chunk.y[rows]):
            self._open.append((chunk.X[rows].copy(), chunk.y[rows].copy()))

    def _open_summary(self) -> list[Rows]:
        if not self._open:
            return []
        held = Data(*stacked(self._open), self.eps)
        return [self.batching.summarise(held, self._open_from)]
