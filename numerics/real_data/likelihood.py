"""The SNR by maximum likelihood, under y ~ N(0, v (xi X X'/p + (1 - xi) I)).

That is the labels' law when the signal's direction is unrelated to the features' covariance.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from batchrisk.numerics.formulas.compiled import Floats
from batchrisk.numerics.real_data.isotropy import Decomposition

CONFIDENCE = 0.95

# Steps of 1.2% in the SNR, and of a hundredth of that near the best one.
_GRID, _FINER = np.geomspace(1e-6, 1e14, 4001), 201
_PLAUSIBLE_VALUES = 15
_ENTRIES_AT_ONCE = 1 << 18


@dataclass(frozen=True)
class SnrEstimate:
    """The estimate and its profile-likelihood interval, whose ends may be 0 and inf.

    `plausible` are evenly spaced quantiles of the SNR under a flat prior on xi. They are positive
    and finite, so that advice can be averaged over them.
    """

    snr: float
    low: float
    high: float
    plausible: Floats


def estimate_snr(found: Decomposition) -> SnrEstimate:
    profile = _profile(found, _GRID)
    peak = int(np.argmax(profile))
    nearby = np.geomspace(_GRID[max(peak - 1, 0)], _GRID[min(peak + 1, len(_GRID) - 1)], _FINER)
    snr = float(nearby[np.argmax(_profile(found, nearby))])
    # Towards either end the profile levels off, and rounding would pick a peak of its own.
    at_zero, at_infinity = profile[[0, -1]] > profile[peak] - 1e-6
    snr = 0.0 if at_zero else math.inf if at_infinity else snr

    drop = NormalDist().inv_cdf((1 + CONFIDENCE) / 2) ** 2 / 2
    first, last = np.flatnonzero(profile >= profile[peak] - drop)[[0, -1]]
    low = float(_GRID[first - 1]) if first else 0.0
    high = float(_GRID[last + 1]) if last + 1 < len(_GRID) else math.inf

    mass = np.cumsum(np.exp(profile - profile[peak]) * _GRID / (1 + _GRID) ** 2)
    levels = (np.arange(_PLAUSIBLE_VALUES) + 0.5) / _PLAUSIBLE_VALUES
    return SnrEstimate(snr, low, high, _GRID[np.searchsorted(mass, levels * mass[-1])])


def _profile(found: Decomposition, snrs: Floats) -> Floats:
    """The log-likelihood at each SNR, with the noise's variance at its best."""
    runs = 1 + len(snrs) * len(found.eigenvalues) // _ENTRIES_AT_ONCE
    parts = []
    for run in np.array_split(snrs, min(runs, len(snrs))):
        variances = 1 + run[:, None] * found.eigenvalues
        noise = (1 / variances) @ found.energies + found.outside
        # Labels that are all zero say nothing, and leave the least SNR as the estimate.
        fit = found.n * np.log(noise) if noise.all() else 0
        parts.append(-(fit + np.log(variances).sum(axis=1)) / 2)
    return np.concatenate(parts)
