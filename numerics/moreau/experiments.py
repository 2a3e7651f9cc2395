"""The experiments of arXiv:2210.12082: data drawn, and fitted along a regularisation path.

The authors' code fixes neither the spectra nor the coefficients. These values are a reconstruction.
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import expit

from batchrisk.numerics.formulas.compiled import Floats, Value
from batchrisk.numerics.montecarlo.features import FEATURE_LAWS
from batchrisk.numerics.montecarlo.runner import Sampling
from batchrisk.numerics.moreau import fits

COVARIANCES = ("isotropic", "junk", "non-benign")
REGRESSION_STRENGTH, NOISE_VARIANCE = 1.5, 0.5
LOGISTIC_STRENGTH, LOGISTIC_OFFSET = 5.0, 3.0

_JUNK_SD = 0.05
_PATHS = {
    ("square", "l2"): fits.ridge_path,
    ("square", "l1"): fits.lasso_path,
    ("squared-hinge", "l2"): fits.l2_hinge_path,
    ("squared-hinge", "l1"): fits.l1_hinge_path,
}
# Fresh draws for each trial's test loss. Their error is part of the error bars.
_TEST_DRAWS = {"square": 20_000, "squared-hinge": 1000}


@dataclass(frozen=True)
class Setting:
    """The penalty has the strength exp(alpha), in the scaling of the functions in `fits`."""

    loss: str
    norm: str
    covariance: str
    n: int
    alphas: tuple[float, ...]
    misspecified: bool = False
    features: str = "gaussian"

    @property
    def indices(self) -> int:
        return 3 if self.loss == "square" else 1

    @property
    def variances(self) -> Floats:
        narrow, wide = (350 / 300, 10) if self.loss == "square" else (1.2, 20)
        position = np.arange(1, 1 + round(self.n * (narrow if self.isotropic else wide)))
        tail: dict[str, Value] = {
            "isotropic": 1.0,
            "junk": _JUNK_SD**2,
            "non-benign": 1.0 / position**2,
        }
        return np.where(position <= self.indices, 1.0, tail[self.covariance])

    @property
    def isotropic(self) -> bool:
        return self.covariance == "isotropic"

    @property
    def tail(self) -> slice:
        """The coordinates that the authors' complexity counts."""
        return slice(0 if self.isotropic else self.indices, None)


@dataclass(frozen=True)
class Paths:
    """Each is indexed by trial and penalty. `width` is the Rademacher width of the tail."""

    train_loss: Floats
    test_loss: Floats
    weight_norm: Floats
    width: Floats


def run(setting: Setting, trials: int, how: Sampling) -> Paths:
    results = []
    for result in how.backend.run([partial(_trial, setting, how.seed, t) for t in range(trials)]):
        results.append(result)
        how.advance(1)
    return Paths(*np.stack(results, axis=1))


def _trial(setting: Setting, seed: int, trial: int) -> Floats:
    rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(trial,)))
    variances = setting.variances
    X, y = _draw(setting, variances, setting.n, rng)
    path = _PATHS[setting.loss, setting.norm](_design(setting, X), y, np.exp(setting.alphas))
    train = fits.loss_values(setting.loss, 0, _design(setting, X) @ path, y[:, None]).mean(axis=0)
    # In the isotropic runs the authors leave out the component along the best linear predictor.
    counted = path[int(setting.isotropic) : len(variances)]
    norms = np.linalg.norm(counted, 1 if setting.norm == "l1" else 2, axis=0)
    width = np.full_like(train, fits.rademacher_width(X[:, setting.tail], rng))
    return np.array([train, _test_loss(setting, path, rng), norms, width])


def _design(setting: Setting, X: Floats) -> Floats:
    """Only the classifiers have an intercept, which is penalised as the authors' solver does."""
    return X if setting.loss == "square" else np.column_stack([X, np.ones(len(X))])


def _draw(
    setting: Setting, variances: Floats, n: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    X = FEATURE_LAWS[setting.features](rng, (n, len(variances))) * np.sqrt(variances)
    if setting.loss != "square":
        chance = expit(LOGISTIC_STRENGTH * X[:, 0] + LOGISTIC_OFFSET)
        return X, np.where(rng.random(n) < chance, 1.0, -1.0)
    noise = math.sqrt(NOISE_VARIANCE) * rng.standard_normal(n)
    if setting.misspecified:
        noise = np.abs(X[:, 0]) * np.cos(X[:, 1]) + X[:, 2] * noise
    return X, REGRESSION_STRENGTH * X[:, 0] + noise


def _test_loss(setting: Setting, path: Floats, rng: np.random.Generator) -> Floats:
    variances, draws = setting.variances, _TEST_DRAWS[setting.loss]
    if setting.loss != "square":
        X, y = _draw(setting, variances, draws, rng)
        yhat = _design(setting, X) @ path
        return np.asarray(fits.loss_values(setting.loss, 0, yhat, y[:, None]).mean(axis=0))
    # Whatever their law, the other coordinates are centred and independent, so variances add.
    k = setting.indices
    X, y = _draw(setting, variances[:k], draws, rng)
    return np.asarray(
        np.mean((X @ path[:k] - y[:, None]) ** 2, axis=0) + variances[k:] @ path[k:] ** 2
    )
