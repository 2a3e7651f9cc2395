"""Risk against the batch size at a finite n."""

import math
from dataclasses import dataclass

import numpy as np

from batchrisk.numerics.formulas.compiled import Floats, exceeds

NEAR = 1.01


@dataclass(frozen=True)
class Curve:
    """The risk at each size, in rising order of size.

    `stderrs` is 0 where a formula gave the risk, and the risk is NaN where nothing did. A size
    above `usual` counts as the best only if it gains over 1% on the others.
    """

    n: int
    sizes: Floats
    risks: Floats
    stderrs: Floats
    usual: float = math.inf

    @property
    def handicaps(self) -> Floats:
        return np.where(self.sizes > self.usual, NEAR, 1.0)

    def best(self, low: float = 0, high: float = math.inf) -> int | None:
        """The position of the least risk for b in [low, high]; a tie goes to the smaller b."""
        inside = np.flatnonzero((self.sizes >= low) & (self.sizes <= high) & ~np.isnan(self.risks))
        if not inside.size:
            return None
        scores = (self.risks * self.handicaps)[inside]
        return int(inside[np.argmax(~exceeds(scores, scores.min()))])

    def nearly_best(self, factor: float = NEAR) -> int:
        """The position of the smallest b whose risk is within this factor of the best one's."""
        risk = factor * self.risks[self.best()]
        return int(np.argmax(~np.isnan(self.risks) & ~exceeds(self.risks, risk)))

    def dips(self) -> tuple[int, ...]:
        """b and n/b behave alike, so there may be a dip on each side of sqrt(n)."""
        root = math.sqrt(self.n)
        # Near n the risk returns to that of b = 1, which is no second dip.
        last = max(self.usual, float(self.sizes[self.best()]))
        left, right = self.best(high=root), self.best(root, last)
        middle = self.best(root / math.sqrt(2), root * math.sqrt(2))
        if left is None or right is None or middle is None:
            return ()
        # The noise of a simulation must not pass for a ridge between two dips.
        ridge = self.risks[middle] - 3 * self.stderrs[[left, middle, right]].max()
        return (left, right) if self.risks[[left, right]].max() < ridge else ()

    def uncovered(self) -> tuple[tuple[int, int], ...]:
        """The sizes without a risk, as (first, last) of each run."""
        changes = np.flatnonzero(np.diff(np.isnan(self.risks), prepend=False, append=False))
        return tuple(
            (int(self.sizes[start]), int(self.sizes[stop - 1]))
            for start, stop in changes.reshape(-1, 2)
        )
