"""The batch size, penalty and scale by cross-validation.

Summaries carry their labels, so each fold's summaries are formed anew from its training rows, and
are scored on the held-out rows themselves.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from batchrisk.numerics.estimators.batches import batch_count
from batchrisk.numerics.formulas.compiled import Floats
from batchrisk.numerics.montecarlo.means import standard_error
from batchrisk.numerics.real_data.cross_validation import Learner, held_out, relative_losses
from batchrisk.numerics.real_data.data import Data
from batchrisk.numerics.real_data.regression import Line, Regression
from batchrisk.numerics.real_data.request import Request

# In units of the summaries' mean squared norm: from min-norm to predicting the mean.
_PENALTIES = np.append(0, np.geomspace(1e-16, 1e4, 81))
# A penalty has the features' unit squared, and has to be a float.
_LARGEST_UNIT = 1e100
# Standard errors within which the larger penalty, and the smaller b, is preferred.
_PENALTY_MARGIN, _SIZE_MARGIN = 0.5, 1.0
# A fit that errs this much more on its own rows than the folds did on new ones has broken down.
_BREAKDOWN = 1.5
# Errors below this are the rounding of exact fits, whose tie goes to the smaller b.
EXACT = 1e-16
# Below this, the folds' distance from the interpolation point is as good as the whole table's.
_NOTABLE_AMPLIFICATION = 1.5

Splits = Sequence[NDArray[np.intp]]


@dataclass(frozen=True)
class Candidate:
    """A batch size at its best settings: its fit to all the rows, and each row's held-out loss.

    `score` is their mean, marked down if the fit to all the rows is worse than they suggest.
    """

    regression: Regression
    line: Line
    losses: Floats
    score: float
    broke_down: bool = False


def candidate(request: Request, regression: Regression, data: Data, splits: Splits) -> Candidate:
    """`regression` has the settings that the request does not leave open."""
    reduced, tuned = regression.reduced(data), request.shrinkage == "tuned"
    penalties = _penalties(reduced.rows) if request.penalty is None else np.array([request.penalty])

    def path(training: Data) -> Line:
        return regression.reduced(training).path(penalties, regression.scale)

    predictions, scales = _repeated(path, data, splits), np.full(len(penalties), regression.scale)
    if tuned:
        base = _repeated(Regression(penalty=math.inf, intercept=request.intercept), data, splits)
        scales = np.array([_best_scale(one - base, data.y - base) for one in predictions])
        predictions = base + scales[:, None, None] * (predictions - base)
    losses = relative_losses(predictions, data.y).mean(axis=1)

    # The batches of all the rows are not those of the folds, so the refit is checked too.
    # Where it is free to shrink, it has to do at least as well as shrinking to nothing.
    base, ceiling = np.full(len(data.y), reduced.centre.label if reduced.centre else 0), math.inf
    if tuned or request.penalty is None:
        ceiling = float(relative_losses(base, data.y).mean())
    for at in range(_cautious_choice(losses), len(penalties)):
        chosen = replace(regression, penalty=float(penalties[at]), scale=float(scales[at]))
        line, error = reduced.line(chosen.penalty, chosen.scale), float(losses[at].mean())
        own_error = float(relative_losses(line(data.X), data.y).mean())
        if own_error <= max(min(_BREAKDOWN * error, ceiling), EXACT):
            factor = _amplification(chosen, splits[0], data.X.shape[1])
            return Candidate(chosen, line, losses[at], error * factor)
    if tuned:
        shrunk = chosen.scale * _best_scale(line(data.X) - base, data.y - base)
        chosen, line = replace(chosen, scale=shrunk), reduced.line(chosen.penalty, shrunk)
    return Candidate(chosen, line, losses[-1], own_error, broke_down=True)


def best_candidate(request: Request, candidates: Sequence[Candidate]) -> Candidate:
    """Of candidates in order of size."""
    best = min(candidates, key=lambda one: max(one.score, EXACT))
    if request.penalty is not None:
        return best
    # Beside a tuned penalty, batching seldom lowers the error, so it has to do so clearly.
    return next(
        one
        for one in candidates
        if one.score - best.score <= _SIZE_MARGIN * standard_error(one.losses - best.losses)
    )


def _penalties(rows: Data) -> Floats:
    if rows.largest and not 1 / _LARGEST_UNIT < rows.largest < _LARGEST_UNIT:
        raise ValueError(
            f"penalty='auto' cannot work in the unit of features near {rows.largest:.0e}: "
            "rescale them"
        )
    return np.asarray(_PENALTIES * np.vecdot(rows.X, rows.X).mean())


def _repeated(learner: Learner, data: Data, splits: Splits) -> Floats:
    """Held-out predictions, whose last two axes are the split and the row."""
    return np.stack([held_out(learner, data, fold) for fold in splits], axis=-2)


def _cautious_choice(losses: Floats) -> int:
    """From the penalty of least error, upwards for as long as the loss is within the noise."""
    best = at = int(np.argmin(losses.mean(axis=1)))
    for excess in losses[best + 1 :] - losses[best]:
        if excess.mean() > _PENALTY_MARGIN * standard_error(excess):
            break
        at += 1
    return at


def _best_scale(predicted: Floats, actual: Floats) -> float:
    return max(0.0, float(np.linalg.lstsq(predicted.reshape(-1, 1), actual.ravel())[0][0]))


def training_rows(fold: NDArray[np.intp]) -> int:
    return len(fold) - len(fold) // (int(fold.max()) + 1)


def _amplification(regression: Regression, fold: NDArray[np.intp], p: int) -> float:
    """Noise grows as one over |summaries - p|, which the folds' fewer rows can hide."""
    counts = training_rows(fold), len(fold)
    seen, real = (abs(batch_count(rows, regression.b) - p) + 1 for rows in counts)
    notable = not regression.penalty and seen / real > _NOTABLE_AMPLIFICATION
    return seen / real if notable else 1.0
