"""A quantity measured by simulation until a claim about it can be judged.

The limit is approached as R + c/n + O(1/n^2). Two sizes cancel c/n, and the rest gets an allowance.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal

import numpy as np

from batchrisk.numerics.estimators.solves import solves
from batchrisk.numerics.estimators.stages import Estimator
from batchrisk.numerics.formulas.compiled import Floats
from batchrisk.numerics.montecarlo.experiment import QUANTITIES, Experiment
from batchrisk.numerics.montecarlo.means import standard_error
from batchrisk.numerics.montecarlo.runner import Sampling, sample

Verdict = Literal["agrees", "disagrees", "inconclusive"]

RELATIONS = ("equal", "upper", "lower")
SIZE_RATIO = 4

# An error counts as detectable when it is caught 99 times in 100.
_POWER_QUANTILE = NormalDist().inv_cdf(0.99)
# Enough for the sample variance to be trusted, and for a skewed mean to be near normal.
_FIRST_TRIALS = 400
# Risks this small are the rounding of an exact fit.
_ROUNDING = 1e-20
# A tail with no mean, whose index is 1, then passes for one with a variance 3 times in 1000.
_TAIL_SAMPLES, _LEAST_TAIL_INDEX = 20, 2


@dataclass(frozen=True)
class Probe:
    """One experiment, or the same at two sizes, whose distances from the limit are 4 to 1.

    `remainder` bounds the relative error that is left once the sizes are combined.
    """

    experiments: tuple[Experiment, ...]
    quantity: str = "risk"
    remainder: float = 0.0
    resolution: float = 0.03


@dataclass(frozen=True)
class Measurement:
    value: float
    stderr: float
    allowance: float
    trials: int
    heavy_tailed: bool = False

    def tolerance(self, critical: float) -> float:
        return critical * self.stderr + self.allowance + _ROUNDING

    def detectable(self, critical: float) -> float:
        """The smallest relative error that would be caught, with the remainder at its worst."""
        margin = (critical + _POWER_QUANTILE) * self.stderr + 2 * self.allowance
        return margin / abs(self.value) if margin > _ROUNDING and self.value else 0.0


def critical_value(false_alarm: float, comparisons: int) -> float:
    """Bonferroni: the chance of any false alarm among the comparisons is at most `false_alarm`."""
    return NormalDist().inv_cdf(1 - false_alarm / (2 * comparisons))


def second_order(small: Experiment, b: float) -> float:
    """The product of the two sizes' first-order terms, as a bound on the relative O(1/n^2) one.

    Those terms are b/n, b/p, and one over the distance from the interpolation point.
    """
    n, p = small.design.n, small.design.p
    # A user's estimator may not interpolate at all; its own drift is allowed for instead.
    found = solves(small.fit, n, p) if isinstance(small.fit, Estimator) else []
    distance = min(
        (abs(it.columns - it.rows) for it in found if it.fragile and it.times), default=p
    )
    return (b / n + b / p + 1 / max(distance, 1)) ** 2 / SIZE_RATIO


def heavy_tail(samples: Floats) -> bool:
    """Whether the largest samples fall off too slowly for a variance, by Hill's estimator."""
    excess = np.sort(samples - np.median(samples))[-_TAIL_SAMPLES - 1 :]
    if excess[0] <= _ROUNDING:
        return False
    return bool(np.mean(np.log(excess[1:] / excess[0])) > 1 / _LEAST_TAIL_INDEX)


def judge(
    claim: float, relation: str, measured: Measurement, critical: float, resolution: float
) -> Verdict:
    """Whether the claim equals the measured value, or bounds it from above or below."""
    above, tolerance = claim - measured.value, measured.tolerance(critical)
    slack = {"equal": -abs(above), "upper": above, "lower": -above}[relation]
    if slack < -tolerance:
        return "disagrees"
    if slack > tolerance or measured.detectable(critical) <= resolution:
        return "agrees"
    return "inconclusive"


def measure(
    probes: Sequence[Probe], critical: float, how: Sampling, max_trials: int
) -> list[Measurement]:
    """Run each probe until it reaches its resolution, or `max_trials`.

    The stopping rule never sees a claim, so it cannot favour one.
    """
    samples = [np.empty((len(probe.experiments), 0)) for probe in probes]
    results: dict[int, Measurement] = {}
    active, done, stop = list(range(len(probes))), 0, min(_FIRST_TRIALS, max_trials)
    while active:
        experiments = list(dict.fromkeys(e for index in active for e in probes[index].experiments))
        drawn = dict(zip(experiments, sample(experiments, range(done, stop), how), strict=True))
        for index in active:
            probe = probes[index]
            new = [drawn[e][QUANTITIES.index(probe.quantity)] for e in probe.experiments]
            samples[index] = np.hstack([samples[index], new])
            results[index] = _combine(probe, samples[index])
        active = [
            index
            for index in active
            if stop < max_trials and results[index].detectable(critical) > probes[index].resolution
        ]
        done, stop = stop, min(math.ceil(1.3 * stop), max_trials)
    return [results[index] for index in range(len(probes))]


def extrapolated(small: Floats, large: Floats) -> Floats:
    """Samples at n and at `SIZE_RATIO` n, combined so that their terms in 1/n cancel."""
    return (SIZE_RATIO * large - small) / (SIZE_RATIO - 1)


def _combine(probe: Probe, samples: Floats) -> Measurement:
    trials = samples.shape[1]
    if len(samples) == 1:
        combined, drift = samples[0], 0.0
    else:
        combined = extrapolated(*samples)
        drift = float(samples[1].mean() - combined.mean())
    value, stderr = float(combined.mean()), float(standard_error(combined))
    # An estimator that drifts more than the known terms suggest gets the square of its own drift.
    seen = SIZE_RATIO * drift**2 / max(abs(value), abs(drift), _ROUNDING)
    allowance = max(probe.remainder * abs(value), seen)
    return Measurement(value, stderr, allowance, trials, any(map(heavy_tail, samples)))
