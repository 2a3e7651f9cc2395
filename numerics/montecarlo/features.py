"""Laws of a feature's coordinates, each with mean 0 and variance 1."""

import math
from collections.abc import Callable

import numpy as np

from batchrisk.numerics.formulas.compiled import Floats

_STUDENT_DEGREES = 5
# Weibull with shape 1/2 is the square of an exponential, whose k-th moment is (2k)!.
_WEIBULL_SHAPE, _WEIBULL_MEAN, _WEIBULL_SD = 0.5, 2.0, math.sqrt(20)
_LOGNORMAL_MEAN, _LOGNORMAL_SD = math.sqrt(math.e), math.sqrt(math.e * (math.e - 1))

FEATURE_LAWS: dict[str, Callable[[np.random.Generator, tuple[int, ...]], Floats]] = {
    "gaussian": lambda rng, shape: rng.standard_normal(shape),
    "uniform": lambda rng, shape: rng.uniform(-math.sqrt(3), math.sqrt(3), shape),
    "rademacher": lambda rng, shape: np.where(rng.random(shape) < 0.5, -1.0, 1.0),
    "poisson": lambda rng, shape: rng.poisson(1, shape).astype(np.float64) - 1,
    "laplace": lambda rng, shape: rng.laplace(0, math.sqrt(0.5), shape),
    "student-t": lambda rng, shape: (
        rng.standard_t(_STUDENT_DEGREES, shape) * math.sqrt(1 - 2 / _STUDENT_DEGREES)
    ),
    "weibull": lambda rng, shape: (
        (rng.weibull(_WEIBULL_SHAPE, shape) - _WEIBULL_MEAN) / _WEIBULL_SD
    ),
    "lognormal": lambda rng, shape: (rng.lognormal(0, 1, shape) - _LOGNORMAL_MEAN) / _LOGNORMAL_SD,
}
