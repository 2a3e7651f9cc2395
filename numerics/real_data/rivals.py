"""A fit, cross-validated beside its rivals. This needs scikit-learn."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from sklearn.linear_model import RidgeCV

from batchrisk.numerics.estimators.summaries import WEIGHT_RULES
from batchrisk.numerics.formulas.compiled import Floats
from batchrisk.numerics.montecarlo.means import standard_error
from batchrisk.numerics.real_data.cross_validation import (
    Learner,
    held_out,
    relative_losses,
    reported_folds,
)
from batchrisk.numerics.real_data.data import Data
from batchrisk.numerics.real_data.regression import Regression
from batchrisk.numerics.real_data.request import Request
from batchrisk.numerics.real_data.tuning import tuned_fit

OURS, _ADVISED = "bmn", "labels-auto"
LABELS = {
    OURS: "this fit",
    _ADVISED: "labels + auto penalty",
    "min-norm": "min-norm",
    "ridge-cv": "RidgeCV",
    "mean": "the mean",
}
# In units of the data's sum of squares. RidgeCV's own three penalties would be a straw man.
_RIDGE_GRID = np.geomspace(1e-12, 1e2, 57)
# Errors this close are a tie: as a share of ours, or of the variance of y where ours is rounding.
_RELATIVE_TIE, _ABSOLUTE_TIE = 1e-4, 1e-12


def rival_losses(request: Request, data: Data) -> dict[str, Floats]:
    """Each method's held-out squared error in each row, over the variance of y."""
    fold = reported_folds(data, request.seed)
    advised = replace(request, weights=WEIGHT_RULES["labels"], penalty=None, shrinkage="none")
    learners: dict[str, Learner] = {
        # Tuned afresh in each fold, so that no choice can flatter its own error.
        OURS: lambda rows: tuned_fit(request, rows)[1],
        _ADVISED: lambda rows: tuned_fit(advised, rows)[1],
        "min-norm": Regression(intercept=request.intercept),
        "ridge-cv": lambda rows: _ridge_cv(rows, request.intercept),
        "mean": Regression(penalty=math.inf),
    }
    losses: dict[str, Floats] = {}
    for name, learn in learners.items():
        if name == _ADVISED and advised == request:
            losses[name] = losses[OURS]
        else:
            losses[name] = relative_losses(held_out(learn, data, fold), data.y)
    return losses


def _ridge_cv(data: Data, intercept: bool) -> Callable[[Floats], Floats]:
    x_unit, y_unit = data.largest or 1, np.abs(data.y).max() or 1
    X = data.X / x_unit
    squares = np.sum((X - X.mean(axis=0) if intercept else X) ** 2) or 1
    # Its default goes through the Gram matrix, which blurs the small penalties.
    ridge = RidgeCV(squares * _RIDGE_GRID, fit_intercept=intercept, gcv_mode="svd")
    ridge.fit(X, data.y / y_unit)
    return lambda rows: np.asarray(y_unit * ridge.predict(rows / x_unit))


def verdict(losses: dict[str, Floats]) -> tuple[str, str]:
    """The method with the least error, and a sentence or two on how clearly it wins."""
    gains = {name: losses[OURS] - loss for name, loss in losses.items() if loss is not losses[OURS]}
    gain = {name: rows.mean() for name, rows in gains.items()}
    # Rough, because the folds share training rows.
    noise = {name: 2 * standard_error(rows) for name, rows in gains.items()}
    tie = _RELATIVE_TIE * losses[OURS].mean() + _ABSOLUTE_TIE
    better = sorted((name for name in gain if gain[name] > tie), key=lambda name: -gain[name])
    if not better:
        text = "No rival has a lower error."
        if tied := [LABELS[name] for name in gain if gain[name] >= -tie]:
            text += f" This fit ties with {_listed(tied)}."
        if unclear := [LABELS[name] for name in gain if tie < -gain[name] < noise[name]]:
            text += f" Its lead over {_listed(unclear)} is within noise."
        return OURS, text
    winner, *others = better
    label, margin = LABELS[winner], "within" if gain[winner] < noise[winner] else "beyond"
    text = f"{label[0].upper()}{label[1:]} wins here, by a margin {margin} noise"
    text += " (two standard errors)."
    if others:
        text += f" This fit also loses to {_listed([LABELS[name] for name in others])}."
    return winner, text


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
