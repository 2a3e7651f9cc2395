"""`predict_ridge`."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from batchrisk._display import Table, Tabulated, setting
from batchrisk._types import Numbers
from batchrisk.numerics.formulas.compiled import Floats
from batchrisk.numerics.formulas.generated import FORMULAS
from batchrisk.numerics.inputs.checks import checked, require_flags
from batchrisk.numerics.inputs.shapes import flatten, restore
from batchrisk.numerics.moreau import saddle
from batchrisk.numerics.moreau.expectation import TOLERANCE, checked_tolerance
from batchrisk.numerics.moreau.labels import Labels, require_labels
from batchrisk.numerics.moreau.losses import named_loss
from batchrisk.theory.core.status import status_label


@dataclass(frozen=True)
class RidgePrediction(Tabulated):
    """The limit of a ridge-penalised fit.

    Attributes
    ----------
    train_loss, test_loss, squared_norm, intercept : float or ndarray
    aligned, stray : ndarray, and float or ndarray
        The coefficients on the label's indices, along the last axis, and the norm of the rest.
    lam, residual : float or ndarray
        The envelope parameter, and the largest relative error left in the equations.
    status : str

    Examples
    --------
    >>> from batchrisk import moreau
    >>> labels = moreau.linear_labels(strength=1, noise_sd=0.5)
    >>> fit = moreau.predict_ridge("square", labels, gamma=2, penalty=0.1)
    >>> round(fit.squared_norm, 4)
    0.6021
    """

    train_loss: Numbers
    test_loss: Numbers
    squared_norm: Numbers
    intercept: Numbers
    aligned: Floats
    stray: Numbers
    lam: Numbers
    residual: Numbers
    status: str
    _title: str = field(repr=False)

    def _table(self) -> Table:
        names = ("train_loss", "test_loss", "squared_norm", "intercept", "aligned", "stray", "lam")
        rows = [(name.replace("_", " "), getattr(self, name)) for name in names]
        note = (
            f"Status: {status_label(self.status)}. A limit for isotropic Gaussian features, "
            "supported by simulation and not proved here. The equations hold to "
            f"{np.max(self.residual, initial=0):.1g}."
        )
        return Table(self._title, rows, notes=[note])


def predict_ridge(
    loss: str,
    labels: Labels,
    *,
    gamma: ArrayLike,
    penalty: ArrayLike,
    fit_intercept: bool = False,
    penalize_intercept: bool = False,
    c: float | None = None,
    q: float | None = None,
    tolerance: float = TOLERANCE,
) -> RidgePrediction:
    """What minimising the mean loss plus the ridge term gives, for gamma n isotropic features.

    Parameters
    ----------
    loss, c, q
        As for `envelope`.
    labels : Labels
    gamma, penalty : array_like
        Features per sample, and the weight of the squared norm.
    fit_intercept, penalize_intercept : bool
    tolerance : float
        The relative error allowed in the quadrature.

    Returns
    -------
    RidgePrediction

    Raises
    ------
    ValueError
        If the equations are not solved, or the quadrature misses `tolerance`.

    Examples
    --------
    >>> from batchrisk import moreau
    >>> labels = moreau.linear_labels(strength=1, noise_sd=0.5)
    >>> fit = moreau.predict_ridge("square", labels, gamma=2, penalty=0.1)
    >>> round(fit.test_loss, 6)
    0.936529
    """
    chosen, labels = named_loss(loss, c=c, q=q), require_labels(labels)
    require_flags(fit_intercept=fit_intercept, penalize_intercept=penalize_intercept)
    if penalize_intercept and not fit_intercept:
        raise ValueError("penalize_intercept needs fit_intercept")
    ratios, penalties = checked("gamma", gamma), checked("penalty", penalty, like="lam")
    shape, points = flatten({"gamma": ratios, "penalty": penalties})
    found = [
        saddle.solve(
            saddle.Problem(chosen, *size, bool(fit_intercept), bool(penalize_intercept)),
            labels,
            checked_tolerance(tolerance),
        )
        for size in zip(points["gamma"].tolist(), points["penalty"].tolist(), strict=True)
    ]

    def gathered(values: ArrayLike) -> Numbers:
        return restore(np.array(values, dtype=np.float64), shape)

    aligned = np.reshape([s.predictor.aligned for s in found], (-1, labels.indices))
    stray = np.array([s.predictor.stray for s in found])
    return RidgePrediction(
        train_loss=gathered([s.train_loss for s in found]),
        test_loss=gathered([s.test_loss for s in found]),
        squared_norm=gathered(np.sum(aligned**2, axis=1) + stray**2),
        intercept=gathered([s.predictor.intercept for s in found]),
        aligned=aligned.reshape(*shape, labels.indices),
        stray=gathered(stray),
        lam=gathered([s.lam for s in found]),
        residual=gathered([s.residual for s in found]),
        status=FORMULAS["saddle_objective"].status,
        _title=f"Ridge fit of the {chosen.name} loss to {labels}\n"
        + setting(gamma=gathered(points["gamma"]), penalty=gathered(points["penalty"]), c=c, q=q),
    )
