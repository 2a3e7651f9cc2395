"""What `batchrisk fit` reports: the fit, the diagnosis, and how it does beside its rivals."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from sklearn.linear_model import RidgeCV

from batchrisk._display import Table, Tabulated, cell
from batchrisk._tables.columns import Dataset
from batchrisk.numerics.formulas.compiled import Floats
from batchrisk.numerics.inputs.shapes import int_if_whole
from batchrisk.numerics.montecarlo.means import standard_error
from batchrisk.numerics.real_data.cross_validation import (
    FOLDS,
    Learner,
    assign_folds,
    held_out,
    relative_losses,
)
from batchrisk.numerics.real_data.data import Data, checked_data
from batchrisk.numerics.real_data.isotropy import glance_warning
from batchrisk.numerics.real_data.likelihood import CONFIDENCE
from batchrisk.numerics.real_data.regression import Regression
from batchrisk.numerics.real_data.tuning import Request, diagnose, tune

_OURS = "bmn"
_LABELS = {_OURS: "this fit", "min-norm": "min-norm", "ridge-cv": "RidgeCV", "mean": "the mean"}
# In units of the data's sum of squares. RidgeCV's own three penalties would be a straw man.
_RIDGE_GRID = np.geomspace(1e-12, 1e2, 57)
# Errors this close are a tie: as a share of ours, or of the variance of y where ours is rounding.
_RELATIVE_TIE, _ABSOLUTE_TIE = 1e-4, 1e-12


@dataclass(frozen=True)
class FitReport(Tabulated):
    """`cv_error` is the held-out squared error over the variance of y, for each method."""

    target: str
    n: int
    p: int
    gamma: float
    effective_rank: float
    isotropic: bool
    snr: float | None
    snr_interval: tuple[float, float] | None
    b: float
    scale: float
    penalty: float
    selection: str
    reason: str
    folds: int
    cv_error: dict[str, float]
    cv_stderr: dict[str, float]
    winner: str
    verdict: str
    intercept: float
    features: tuple[str, ...] = field(repr=False)
    coef: Floats = field(repr=False, compare=False)

    def _table(self) -> Table:
        low, high = (cell(end, 2) for end in self.snr_interval or (None, None))
        facts = [
            ("n", self.n, "rows"),
            ("p", self.p, "features"),
            ("gamma", cell(self.gamma, 4), "p/n"),
            ("effective rank", f"{self.effective_rank:.1f}", "total variance over the largest"),
            ("isotropic theory", "applies" if self.isotropic else "does not apply", ""),
            ("SNR", cell(self.snr, 3), f"{CONFIDENCE:.0%} interval {low} to {high}"),
            ("b", self.b, self.selection if self.selection == "given" else f"by {self.selection}"),
            ("scale", cell(self.scale, 4) * (self.scale != 1), ""),
            ("penalty", self.penalty or "", ""),
        ]
        errors = [
            (_LABELS[name], cell(error, 4), f"standard error {cell(self.cv_stderr[name], 2)}")
            for name, error in self.cv_error.items()
        ]
        heading = (f"{self.folds}-fold CV", "error", "mean square, over the target's variance")
        rows = [*(row for row in facts if row[1] != ""), ("", "", ""), heading, *errors]
        return Table(
            f"Batch min-norm fit of {self.target!r}", rows, notes=[self.reason, self.verdict]
        )


def fit_report(dataset: Dataset, request: Request) -> FitReport:
    data = checked_data(dataset.X, dataset.y)
    fold = assign_folds(data.X, request.seed)
    if fold.max() + 1 < FOLDS:
        raise ValueError(
            f"cross-validation needs at least {FOLDS} distinct rows, not {fold.max() + 1}"
        )
    if np.ptp(data.y) == 0:
        raise ValueError(f"the target {dataset.target!r} is {data.y[0]:g} in every row")
    if request.b and (message := glance_warning(data.X, request.b, request.intercept)):
        warnings.warn(message, UserWarning, stacklevel=2)
    tuning = tune(request, data)
    chosen, line, reason = tuning.regression, tuning.regression(data), tuning.reason
    diagnosis = tuning.diagnosis or diagnose(request, data)
    if diagnosis.objection and not tuning.diagnosis:
        reason = f"The isotropic theory does not apply: {diagnosis.objection}. {reason}"
    snr = None if diagnosis.objection else diagnosis.snr

    learners: dict[str, Learner] = {
        # Tuned afresh in each fold, so that the choice of b cannot flatter its own error.
        _OURS: lambda rows: tune(request, rows).regression(rows),
        "min-norm": Regression(intercept=request.intercept),
        "ridge-cv": lambda rows: _ridge_cv(rows, request.intercept),
        "mean": Regression(penalty=math.inf),
    }
    predictions = held_out(list(learners.values()), data, fold)
    losses = dict(zip(learners, relative_losses(predictions, data.y), strict=True))
    winner, verdict = _verdict(losses)
    n, p = data.X.shape
    return FitReport(
        target=dataset.target,
        n=n,
        p=p,
        gamma=p / n,
        effective_rank=diagnosis.decomposition.effective_rank,
        isotropic=diagnosis.objection is None,
        snr=snr.snr if snr else None,
        snr_interval=(snr.low, snr.high) if snr else None,
        b=int_if_whole(chosen.b),
        scale=chosen.scale,
        penalty=chosen.penalty,
        selection=tuning.selection,
        reason=reason,
        folds=FOLDS,
        cv_error={name: float(loss.mean()) for name, loss in losses.items()},
        cv_stderr={name: _stderr(loss) for name, loss in losses.items()},
        winner=winner,
        verdict=verdict,
        intercept=line.intercept,
        features=dataset.features,
        coef=line.coefficients,
    )


def _ridge_cv(data: Data, intercept: bool) -> Callable[[Floats], Floats]:
    x_unit, y_unit = data.largest or 1, np.abs(data.y).max() or 1
    X = data.X / x_unit
    squares = np.sum((X - X.mean(axis=0) * intercept) ** 2) or 1
    # Its default goes through the Gram matrix, which blurs the small penalties.
    ridge = RidgeCV(squares * _RIDGE_GRID, fit_intercept=intercept, gcv_mode="svd")
    ridge.fit(X, data.y / y_unit)
    return lambda rows: np.asarray(y_unit * ridge.predict(rows / x_unit))


def _stderr(values: Floats) -> float:
    """Rough, because the folds share training rows."""
    return float(standard_error(values))


def _verdict(losses: dict[str, Floats]) -> tuple[str, str]:
    gains = {name: losses[_OURS] - loss for name, loss in losses.items() if name != _OURS}
    tie = _RELATIVE_TIE * losses[_OURS].mean() + _ABSOLUTE_TIE
    better = [name for name, gain in gains.items() if gain.mean() > tie]
    if not better:
        tied = [_LABELS[name] for name, gain in gains.items() if gain.mean() >= -tie]
        unclear = [
            _LABELS[name] for name, gain in gains.items() if tie < -gain.mean() < 2 * _stderr(gain)
        ]
        return _OURS, (
            "No rival has a lower error."
            + f" This fit ties with {' and '.join(tied)}." * bool(tied)
            + f" Its lead over {' and '.join(unclear)} is within noise." * bool(unclear)
        )
    winner, *others = sorted(better, key=lambda name: -gains[name].mean())
    label, gain = _LABELS[winner], gains[winner]
    margin = "within noise" if gain.mean() < 2 * _stderr(gain) else "beyond noise"
    also = " and to ".join(_LABELS[name] for name in others)
    return winner, (
        f"{label[0].upper()}{label[1:]} wins here, by a margin {margin} (two standard errors)."
        + f" This fit also loses to {also}." * bool(others)
    )
