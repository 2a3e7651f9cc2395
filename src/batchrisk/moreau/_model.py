"""`model`: Gaussian features with multi-index labels."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from batchrisk._display import Table, Tabulated
from batchrisk.numerics.formulas.compiled import Floats
from batchrisk.numerics.inputs.checks import one_number, whole_number
from batchrisk.numerics.moreau import expectation
from batchrisk.numerics.moreau.geometry import Geometry, checked_coef, checked_geometry
from batchrisk.numerics.moreau.labels import Labels, require_labels
from batchrisk.numerics.moreau.losses import named_loss


@dataclass(frozen=True, eq=False)
class Model(Tabulated):
    """x ~ N(0, Sigma), and a label that depends on x through the indices G = W'x alone."""

    labels: Labels
    _geometry: Geometry = field(repr=False)

    @property
    def projection(self) -> Floats:
        """Q = I - W W' Sigma, which is oblique in general."""
        return self._geometry.project(np.eye(self._geometry.features))

    @property
    def residual_covariance(self) -> Floats:
        """Q' Sigma Q, the covariance of the part of x that is independent of the label."""
        return self._geometry.residual_covariance()

    def phi(self, coef: ArrayLike) -> tuple[Floats, float]:
        """(a, s): the prediction <coef, x> is <a, G> + s Z, with Z independent of the label."""
        return self._geometry.phi(checked_coef("coef", coef, self._geometry.features))

    def population_loss(
        self,
        loss: str,
        *,
        coef: ArrayLike,
        intercept: float = 0.0,
        lam: float | None = None,
        c: float | None = None,
        q: float | None = None,
        tolerance: float = expectation.TOLERANCE,
    ) -> float:
        """The mean loss of a predictor or, with `lam`, its mean envelope, by quadrature.

        It is an error if the estimated relative error stays above `tolerance`.
        """
        predictor = expectation.Predictor(*self.phi(coef), checked_intercept(intercept))
        return expectation.population_loss(
            named_loss(loss, c=c, q=q, lam=lam),
            self.labels,
            predictor,
            checked_tolerance(tolerance),
        )

    def sample(self, n: int, *, seed: int = 0) -> tuple[Floats, Floats]:
        """X and y."""
        rng = _generator(seed)
        X = self._geometry.draw(whole_number("n", n, at_least=1), rng)
        return X, np.array(self.labels.draw(X @ self._geometry.directions, rng))

    def sample_surrogate(self, n: int, *, seed: int = 0) -> tuple[Floats, Floats]:
        """Rows (G, Z) of the surrogate distribution, and their labels."""
        rng, columns = _generator(seed), self._geometry.directions.shape[1] + 1
        features = rng.standard_normal((whole_number("n", n, at_least=1), columns))
        return features, np.array(self.labels.draw(features[:, :-1], rng))

    def _table(self) -> Table:
        rows = [
            ("features", self._geometry.features),
            ("directions", self._geometry.directions.shape[1]),
            ("labels", self.labels),
            ("residual trace", float(self._geometry.residual_variances.sum())),
        ]
        return Table("Multi-index model", rows)


def model(*, covariance: ArrayLike, directions: ArrayLike, labels: Labels) -> Model:
    """`covariance` is a matrix or its diagonal. `directions` is W, with W' Sigma W = I.

    The labels use the first of the directions, and ignore any further ones.
    """
    geometry = checked_geometry(covariance, directions, span_only=False)
    if (given := geometry.directions.shape[1]) < require_labels(labels).indices:
        raise ValueError(f"the labels need {labels.indices} direction(s), and there are {given}")
    return Model(labels, geometry)


def checked_intercept(intercept: ArrayLike) -> float:
    # A scikit-learn classifier keeps its intercept in an array of one.
    single = np.squeeze(intercept) if np.shape(intercept) == (1,) else intercept
    return one_number("intercept", single, like="aligned")


def checked_tolerance(tolerance: float) -> float:
    return one_number("tolerance", tolerance, like="delta")


def _generator(seed: int) -> np.random.Generator:
    return np.random.default_rng(whole_number("seed", seed, at_least=0))
