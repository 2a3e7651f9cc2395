"""Scaled BMN on isotropic Gaussian features at any size, sampled for the mean of its risk.

With fewer batches than features this is the reduced sampler, extended to batches of more than p
rows. Near an interpolation point the risk has no finite variance, so its rare large values are
drawn more often and weighted down. With more batches, X is drawn for many trials at once.
"""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from batchrisk.numerics.estimators.batches import size_counts
from batchrisk.numerics.estimators.summaries import WEIGHT_RULES, summarise
from batchrisk.numerics.formulas.compiled import Floats
from batchrisk.numerics.montecarlo.direct import generator
from batchrisk.numerics.montecarlo.experiment import Design
from batchrisk.numerics.montecarlo.reduced import Counts, accumulate, batch_solutions, chi2
from batchrisk.numerics.montecarlo.sequential import direct_cost

_STREAM = 7
_ENTRIES_AT_ONCE, _LEAST_AT_ONCE, _BATCHES_AT_ONCE = 1 << 16, 128, 512
# Divisors with up to this many degrees of freedom come near zero often enough to matter.
_FEW_DEGREES = 5
# Any value below 1 gives a finite variance wherever the mean is finite.
_TILTED_DEGREES = 0.5
_TILTED_SHARE = 0.15
# With less noise, solutions of batches larger than p are too nearly parallel for the reduced forms.
_LEAST_NOISE = 1e-8


@dataclass(frozen=True)
class OneLevel:
    """`nu` and `scale` list the problems over which each trial's risk is averaged.

    The weights are the paper's, or with `by_labels` the batches' labels.
    """

    n: int
    p: int
    b: float
    nu: Floats
    scale: Floats
    by_labels: bool = False

    @cached_property
    def reducible(self) -> bool:
        counts = size_counts(self.n, self.b)
        return sum(counts.values()) < self.p and (
            self.by_labels or max(counts) < self.p or self.nu.min() >= _LEAST_NOISE
        )

    @property
    def _steps(self) -> int:
        return 1 if self.by_labels and self.reducible else math.ceil(self.n / self.b)

    @property
    def cost(self) -> float:
        """About the microseconds that a trial takes."""
        m = self._steps
        if self.reducible:
            return len(self.nu) * 0.3 * (m + 2)
        summarising = m * (2 + 0.15 * min(self.b, self.p) ** 2)
        return len(self.nu) * (
            summarising + direct_cost(self.n, self.p, min(m, self.p) * m / self.n)
        )

    @property
    def overhead(self) -> float:
        """The microseconds that a call takes, however few its trials."""
        return 500 + (15 * self._steps if self.reducible else 0)

    def __call__(self, seed: int, trials: range) -> Floats:
        """Values whose mean estimates the mean risk. Weighting leaves them without its law."""
        rng = generator(seed, Design(self.n, self.p), trials.start, _STREAM)
        if self.reducible:
            sampler = self._reduced
            step = max(_LEAST_AT_ONCE, _ENTRIES_AT_ONCE // (self._steps + 4))
        else:
            sampler, step = self._stacked, max(1, 4 * _ENTRIES_AT_ONCE // (self.n * self.p))
        nu, scale = np.tile(self.nu, len(trials)), np.tile(self.scale, len(trials))
        runs = (slice(start, start + step) for start in range(0, len(nu), step))
        risks, weights = np.concatenate([sampler(rng, nu[run], scale[run]) for run in runs], axis=1)
        risks, weights = risks.reshape(len(trials), -1), weights.reshape(len(trials), -1)
        # The weights have mean 1. Applied about a typical risk, they add little variance.
        typical = np.median(risks, axis=0)
        return np.asarray(np.mean(typical + weights * (risks - typical), axis=1))

    def _reduced(self, rng: np.random.Generator, nu: Floats, scale: Floats) -> Floats:
        tilted = _TiltedChiSquare(np.ones(len(nu)))
        runs = self._solutions(rng, nu, tilted)
        a, c, d = deque(accumulate(rng, runs, self.p, len(nu), tilted), maxlen=1).pop()
        overlap = c / (1 + a)
        across = np.maximum(d - c * overlap - overlap**2, 0)
        return np.stack([(1 - scale * overlap) ** 2 + scale**2 * across, tilted.weights])

    def _solutions(
        self, rng: np.random.Generator, nu: Floats, tilted: "_TiltedChiSquare"
    ) -> Iterator[tuple[Floats, Floats]]:
        counts, at = size_counts(self.n, self.b), (self.p, nu, len(nu), tilted)
        if self.by_labels:
            yield batch_solutions(rng, np.array([sum(counts.values())]), *at, np.array([self.n]))
            return
        for size, count in counts.items():
            draw = batch_solutions if size < self.p else _least_squares_solutions
            for done in range(0, count, _BATCHES_AT_ONCE):
                yield draw(rng, np.full(min(_BATCHES_AT_ONCE, count - done), size), *at)

    def _stacked(self, rng: np.random.Generator, nu: Floats, scale: Floats) -> Floats:
        """The real summaries, with the signal along the first feature."""
        trials, summaries = len(nu), []
        weights = WEIGHT_RULES["labels"] if self.by_labels else None
        for size, count in size_counts(self.n, self.b).items():
            X = rng.standard_normal((trials * count * size, self.p))
            y = X[:, 0] + np.repeat(np.sqrt(nu), count * size) * rng.standard_normal(len(X))
            summaries.append(
                np.column_stack(summarise(X, y, size, weights=weights)).reshape(trials, count, -1)
            )
        rows, labels = np.split(np.concatenate(summaries, axis=1), [self.p], axis=2)
        if rows.shape[1] < self.p:
            theta = np.linalg.pinv(rows) @ labels
        else:  # Solving for the error keeps the digits of a tiny risk.
            theta = np.linalg.solve(rows.mT @ rows, rows.mT @ (labels - rows[:, :, :1]))
            theta[:, 0] += 1
        error = scale[:, None] * theta[:, :, 0]
        error[:, 0] -= 1
        return np.stack([np.vecdot(error, error), np.ones(trials)])


@dataclass
class _TiltedChiSquare:
    """Chi-square draws with too many near zero. `weights` keeps each trial's likelihood ratio."""

    weights: Floats

    def __call__(self, rng: np.random.Generator, degrees: Counts, trials: int) -> Floats:
        draws = chi2(rng, degrees, trials)
        few = np.flatnonzero(degrees <= _FEW_DEGREES)
        for row in few:
            share, own, other = _TILTED_SHARE / len(few), degrees[row] / 2, _TILTED_DEGREES / 2
            replaced = rng.random(trials) < share
            draws[row, replaced] = 2 * rng.standard_gamma(other, replaced.sum())
            densities = (draws[row] / 2) ** (other - own) * math.gamma(own) / math.gamma(other)
            self.weights /= 1 - share + share * densities
        return draws


def _least_squares_solutions(
    rng: np.random.Generator,
    sizes: Counts,
    p: int,
    nu: Floats,
    trials: int,
    divisor: _TiltedChiSquare,
) -> tuple[Floats, Floats]:
    """As `batch_solutions`, for batches of at least p rows, whose errors follow Student's law."""
    spread = np.sqrt(nu / divisor(rng, sizes - p + 1, trials))
    overlap = 1 + spread * rng.standard_normal(spread.shape)
    across = spread * np.sqrt(chi2(rng, np.full_like(sizes, p - 1), trials))
    return overlap / across, overlap**2 / across + across
