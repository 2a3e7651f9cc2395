"""The batch size and scale for real data: by theory where it applies, else by cross-validation."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from batchrisk.numerics.estimators.batches import batch_count
from batchrisk.numerics.estimators.stages import BEST, Batches, Estimator, Ridge, Scale, pipeline
from batchrisk.numerics.formulas.compiled import Floats
from batchrisk.numerics.formulas.points import Points, each, value_of, with_values
from batchrisk.numerics.inputs.checks import one_number, require_flags, whole_number
from batchrisk.numerics.inputs.names import match_name
from batchrisk.numerics.inputs.problem import noise_level, problem_size
from batchrisk.numerics.inputs.shapes import flatten
from batchrisk.numerics.real_data.centring import contrasts
from batchrisk.numerics.real_data.cross_validation import assign_folds, held_out, relative_losses
from batchrisk.numerics.real_data.data import Data
from batchrisk.numerics.real_data.isotropy import (
    Decomposition,
    decompose,
    objection,
    order_objection,
)
from batchrisk.numerics.real_data.likelihood import SnrEstimate, estimate_snr
from batchrisk.numerics.real_data.regression import Regression
from batchrisk.numerics.risk.correlated import correlated_risk
from batchrisk.numerics.risk.limit import Risks
from batchrisk.numerics.risk.spectrum import MAX_CROWDING, flat_spectrum
from batchrisk.numerics.search.finite import Curve, risks_at

CANDIDATES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32)

_SCALES = {"none": Scale(1), "wiener": Scale("xi"), "tuned": Scale(BEST)}
# The optimum is flat, and a smaller b leans less on isotropy.
_NEAR_ENOUGH = 1.005
_MOST_SIZES = 2000
# Errors below this are the rounding of exact fits, whose tie goes to the smaller b.
_EXACT = 1e-16
# Below this, the folds' distance from the interpolation point is as good as the whole table's.
_NOTABLE_AMPLIFICATION = 1.5


@dataclass(frozen=True)
class Request:
    """What a user asks for. `b` is None for "auto"; `shrinkage` is a name or a factor."""

    b: float | None
    shrinkage: str | float
    penalty: float
    intercept: bool
    shuffle: bool
    seed: int


def checked_request(
    b: object, shrinkage: object, penalty: object, intercept: object, shuffle: object, seed: int
) -> Request:
    require_flags(fit_intercept=intercept, shuffle=shuffle)
    if isinstance(b, str) and b.lower() != "auto":
        raise ValueError(f"batch_size must be 'auto' or a number >= 1, not {b!r:.80}")
    return Request(
        None if isinstance(b, str) else one_number("batch_size", b, like="b", infinite=True),
        match_name("shrinkage", shrinkage or "none", _SCALES)
        if shrinkage is None or isinstance(shrinkage, str)
        else one_number("shrinkage", shrinkage, like="scale"),
        one_number("penalty", penalty),
        bool(intercept),
        bool(shuffle),
        whole_number("the seed", seed, at_least=0),
    )


@dataclass(frozen=True)
class Diagnosis:
    """What the table says of itself. `objection` is why the isotropic theory does not apply."""

    decomposition: Decomposition
    objection: str | None

    @cached_property
    def snr(self) -> SnrEstimate:
        return estimate_snr(self.decomposition)


def diagnose(request: Request, data: Data) -> Diagnosis:
    found = decompose(contrasts(data) if request.intercept and len(data.y) > 1 else data)
    return Diagnosis(
        found, objection(found) or (None if request.shuffle else order_objection(data.y))
    )


@dataclass(frozen=True)
class Tuning:
    """`selection` says how b was found: "given", "theory" or "cross-validation"."""

    regression: Regression
    selection: str
    reason: str
    diagnosis: Diagnosis | None = None
    errors: dict[float, float] = field(default_factory=dict)


def tune(request: Request, data: Data) -> Tuning:
    base = Regression(
        request.b or 1,
        request.penalty,
        1.0 if isinstance(request.shrinkage, str) else request.shrinkage,
        request.intercept,
        request.seed if request.shuffle else None,
    )
    given = Tuning(base, "given", f"b = {base.b:g} was given.")
    if request.b is not None and request.shrinkage not in ("wiener", "tuned"):
        return given
    diagnosis = diagnose(request, data)
    given = replace(given, diagnosis=diagnosis)
    if request.shrinkage == "wiener":
        xi = value_of("wiener_coefficient", snr=diagnosis.snr.snr)
        given = replace(given, regression=replace(base, scale=xi))
    if diagnosis.objection is None:
        return _by_theory(request, given, diagnosis)
    found = given
    if request.b is None or request.shrinkage == "tuned":
        found = _by_cross_validation(request, given, data)
    reason = f"The isotropic theory does not apply: {diagnosis.objection}. {found.reason}"
    if request.shrinkage == "wiener":
        reason += " The Wiener factor assumes a signal that is unrelated to the covariance."
    return replace(found, reason=reason)


def _by_theory(request: Request, given: Tuning, diagnosis: Diagnosis) -> Tuning:
    found, regression = diagnosis.decomposition, given.regression
    size = problem_size(None, found.n, found.p)
    _, points = flatten(size | noise_level(snr=diagnosis.snr.plausible))
    selection, reason = given.selection, given.reason
    if request.b is None:
        curve, formula = _expected_curve(request, points, found)
        b, _ = curve.first_within(_NEAR_ENOUGH * float(np.nanmin(curve.risks)))
        regression, selection = replace(regression, b=b), "theory"
        reason = (
            f"b = {b} is the smallest batch size within {_NEAR_ENOUGH - 1:.1%} of the least risk "
            f"by {formula}, averaged over the SNRs that the data allows."
        )
    if request.shrinkage == "tuned":
        scales = _limit(request, points, found, min(regression.b, found.n)).chosen["scale"]
        regression = replace(regression, scale=float(np.median(scales)))
        reason += " The scale is the best one in the limit (derived)."
    reason = f"The features look isotropic, and the SNR is about {diagnosis.snr.snr:.3g}. {reason}"
    return replace(given, regression=regression, selection=selection, reason=reason)


def _expected_curve(request: Request, points: Points, found: Decomposition) -> tuple[Curve, str]:
    """An average, since an estimate of "no noise" must not lead to the interpolation point."""
    if isinstance(request.shrinkage, str) and not request.penalty:
        sizes = np.arange(1.0, min(found.n // 2, _MOST_SIZES) + 1)
        risks = np.mean([risks_at(_tree(request), point, sizes) for point in each(points)], axis=0)
        return Curve(found.n, sizes, risks), "the finite-size formula (approximate for b > 1)"
    # Only the limit covers a penalty or a fixed factor, and it needs small batches.
    sizes = np.arange(1.0, max(2, int(min(MAX_CROWDING * found.p, math.sqrt(found.n)))) + 1)
    risks = np.array([_limit(request, points, found, b).values.mean() for b in sizes])
    return Curve(found.n, sizes, risks), "the limit formula (derived for b > 1)"


def _limit(request: Request, points: Points, found: Decomposition, b: float) -> Risks:
    # The penalty counts in units of the features' variance.
    penalty = request.penalty and request.penalty / found.variance
    points, spectrum = with_values(points, b=b, penalty=penalty), flat_spectrum(found.p)
    return correlated_risk(_tree(request), points, spectrum)


def _tree(request: Request) -> Estimator:
    shrinkage = request.shrinkage
    scale = _SCALES[shrinkage] if isinstance(shrinkage, str) else Scale(shrinkage)
    return pipeline(Batches("b"), Ridge("penalty"), scale)


def _by_cross_validation(request: Request, given: Tuning, data: Data) -> Tuning:
    fold = assign_folds(data.X, request.seed)
    folds, n = int(fold.max()) + 1, len(fold)
    if folds < 2:
        reason = f"With one distinct row, b = {given.regression.b:g} cannot be cross-validated."
        return replace(given, reason=reason)
    training = n - n // folds
    sizes = [request.b] if request.b else [b for b in CANDIDATES if b == 1 or 2 * b <= training]
    tried = [replace(given.regression, b=b) for b in sizes]
    predictions = held_out(tried, data, fold)
    if request.shrinkage == "tuned":
        (level,) = held_out([Regression(penalty=math.inf, intercept=request.intercept)], data, fold)
        scales = np.array([_best_scale(row - level, data.y - level) for row in predictions])
        predictions = level + scales[:, None] * (predictions - level)
        tried = [replace(one, scale=float(c)) for one, c in zip(tried, scales, strict=True)]
    errors = relative_losses(predictions, data.y).mean(axis=1)
    amplified = [_amplification(one, n, training, data.X.shape[1]) for one in tried]
    best, lowest = (int(np.argmin(np.maximum(e, _EXACT))) for e in (errors * amplified, errors))

    reason = given.reason
    if request.b is None:
        reason = (
            f"{folds}-fold cross-validation chose b = {sizes[best]} from "
            f"{', '.join(map(str, sizes))}."
        )
    if best != lowest:
        reason += (
            f" b = {sizes[lowest]} scored better, but on all the rows it comes much nearer to "
            "the interpolation point than in the folds."
        )
    if request.shrinkage == "tuned":
        reason += " The scale is the one that best fits the held-out rows."
    selection = given.selection if request.b else "cross-validation"
    by_size = dict(zip(sizes, errors.tolist(), strict=True))
    return Tuning(tried[best], selection, reason, given.diagnosis, by_size)


def _best_scale(predicted: Floats, actual: Floats) -> float:
    return max(0.0, float(np.linalg.lstsq(predicted[:, None], actual)[0][0]))


def _amplification(regression: Regression, n: int, training: int, p: int) -> float:
    """Noise grows as one over |summaries - p|, which the folds' fewer rows can hide."""
    seen, real = (abs(batch_count(rows, regression.b) - p) + 1 for rows in (training, n))
    notable = not regression.penalty and seen / real > _NOTABLE_AMPLIFICATION
    return seen / real if notable else 1.0
