"""The Moreau envelope formulas against brute force, and the ridge predictions against real fits."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import bdtr, expit

from batchrisk.numerics.formulas.compiled import Floats
from batchrisk.numerics.montecarlo.means import standard_error
from batchrisk.numerics.montecarlo.runner import Sampling
from batchrisk.numerics.moreau import convex, fits, saddle
from batchrisk.numerics.moreau.calibration import calibrated_eps
from batchrisk.numerics.moreau.complexity import best_rate, valid_complexity
from batchrisk.numerics.moreau.expectation import TOLERANCE
from batchrisk.numerics.moreau.geometry import Geometry
from batchrisk.numerics.moreau.labels import BinaryLabels, Labels, LinearLabels
from batchrisk.numerics.moreau.loss import Loss
from batchrisk.numerics.moreau.losses import LOSSES, SQUARE
from batchrisk.numerics.moreau.trials import QUANTITIES, RidgeCase, features_of, ridge_trials
from batchrisk.numerics.verification.layer import Layer
from batchrisk.numerics.verification.measure import (
    SIZE_RATIO,
    Measurement,
    critical_value,
    extrapolated,
    judge,
)

FALSE_ALARM = 1e-3
RESOLUTION = 0.15

_linear = partial(RidgeCase, gamma=0.25, penalty=0.2, strength=1, noise_sd=0.5)
_logistic = partial(RidgeCase, gamma=0.25, penalty=0.2, strength=2, offset=0.5)
SHAPES = {"c": 0.5, "q": 0.3}


def case_of(loss: Loss) -> RidgeCase:
    loss = loss.at(**{name: SHAPES[name] for name in loss.parameters})
    if not loss.on_margin:
        return _linear(loss)
    # A loss that never reaches zero is tried with more features than samples.
    gamma = 0.25 if loss(np.array([2.0]), np.ones(1)) == 0 else 1.5
    return _logistic(loss, gamma=gamma, fit_intercept=loss.plain_slope is not None)


_SMALL_N, _TRIALS = 80, 100
_DELTA = 0.05
_ENVELOPE_POINTS = 12
# The search stops at the rounding of values near 1.
_ENVELOPE_ERROR = 1e-12


def moreau_layer(how: Sampling) -> Layer:
    cases = [case_of(loss) for loss in LOSSES.values()]
    envelopes = [envelope_check(case, how.seed) for case in cases]
    return Layer(
        "Moreau envelopes against brute force; predictions and bounds against SciPy's fits",
        ("loss", "quantity", "claim", "measured", "stderr", "sees"),
        [*envelopes, *prediction_checks(cases, how), coverage_check(how.seed)],
        f"An envelope shows the worst of {_ENVELOPE_POINTS} points. Fits at n = {_SMALL_N} and "
        f"{SIZE_RATIO * _SMALL_N} are extrapolated to the limit. `sees` is the smallest error that "
        "would be caught 99 times in 100. Right predictions fail a run about once in "
        f"{1 / FALSE_ALARM:.0f} or less. Coverage is the share of fits under the calibrated bound.",
    )


def envelope_check(case: RidgeCase, seed: int) -> dict[str, object]:
    """Random points, and points just either side of each kink."""
    rng = np.random.default_rng(seed)
    envelope = replace(case.loss, lam=rng.uniform(0.3, 2))
    assert envelope.lam is not None
    y = np.array([-1.0])
    beside = (envelope.kinks(y) + np.array([[-0.01], [0.01]])).ravel()
    yhat = np.concatenate([beside, rng.normal(0, 3, _ENVELOPE_POINTS - len(beside))])

    def loss(u: float, label: float) -> Floats:
        return fits.loss_values(case.loss, np.array(u), np.array(label))

    claims = envelope(yhat, y)
    searched = np.array([convex.minimise(loss, v, -1, envelope.lam)[0] for v in yhat.tolist()])
    errors = np.abs(claims - searched) / (1 + searched)
    worst = errors.argmax()
    at = {"yhat": float(yhat[worst]), "y": -1, "lam": envelope.lam}
    row = _row(case, "envelope", claims[worst], searched[worst], at)
    return row | {"sees": f"{_ENVELOPE_ERROR:g}", "ok": bool(errors[worst] <= _ENVELOPE_ERROR)}


def _row(
    case: RidgeCase, quantity: str, claim: float, value: float, at: object
) -> dict[str, object]:
    numbers = {"claim": float(f"{claim:.4g}"), "measured": float(f"{value:.4g}"), "stderr": None}
    return {"loss": case.loss.name, "quantity": quantity, **numbers, "sees": None, "at": at}


def prediction_checks(cases: Sequence[RidgeCase], how: Sampling) -> Iterator[dict[str, object]]:
    critical = critical_value(FALSE_ALARM, len(cases) * len(QUANTITIES))
    results = how.backend.run([partial(measured_limits, case, how.seed) for case in cases])
    for case, measurements in zip(cases, results, strict=True):
        how.advance(2 * _TRIALS)
        for quantity, claim, measured in zip(
            QUANTITIES, predicted(case), measurements, strict=True
        ):
            verdict = judge(claim, "equal", measured, critical, RESOLUTION)
            at = {"gamma": case.gamma, "penalty": case.penalty, "trials": measured.trials}
            yield _row(case, quantity, claim, measured.value, at) | {
                "stderr": round(measured.stderr, 4),
                "sees": f"{measured.detectable(critical):.1%}",
                "verdict": verdict,
                "ok": verdict == "agrees",
            }


def coverage_check(seed: int) -> dict[str, object]:
    """Under a heavy penalty, where the bound has the least to spare."""
    case, n, loss = _linear(SQUARE, penalty=30), SIZE_RATIO * _SMALL_N, SQUARE
    features = features_of(case, n)
    geometry = Geometry(np.ones(features), np.eye(features, 1))
    eps = calibrated_eps(loss, _labels(case), 1, n, _DELTA, None, seed)
    covered = 0
    for train, test, squared_norm in ridge_trials(case, n, seed, range(_TRIALS)).T.tolist():
        complexity = valid_complexity(geometry, "l2", math.sqrt(squared_norm), _DELTA)
        covered += test <= best_rate(loss, train, complexity, n).at(eps) < math.inf
    at = {"n": n, "gamma": case.gamma, "penalty": case.penalty, "trials": _TRIALS}
    ok = bool(bdtr(covered, _TRIALS, 1 - _DELTA) > FALSE_ALARM)
    row = _row(case, "coverage", 1 - _DELTA, covered / _TRIALS, at)
    return row | {"claim": f">= {1 - _DELTA:g}", "ok": ok}


def _labels(case: RidgeCase) -> Labels:
    if (offset := case.offset) is None:
        return LinearLabels("linear", 1, case.strength, case.noise_sd)
    return BinaryLabels("logistic", 1, lambda index: expit(case.strength * index + offset))


def predicted(case: RidgeCase) -> tuple[float, float, float]:
    problem = saddle.Problem(case.loss, case.gamma, case.penalty, case.fit_intercept, False)
    found = saddle.solve(problem, _labels(case), TOLERANCE)
    norm = math.hypot(found.predictor.stray, *found.predictor.aligned)
    return found.train_loss, found.test_loss, norm**2


def measured_limits(
    case: RidgeCase, seed: int, n: int = _SMALL_N, trials: int = _TRIALS
) -> list[Measurement]:
    """Two sizes cancel the term in 1/n. The next is allowed the square of the known first ones."""
    small, large = (ridge_trials(case, size, seed, range(trials)) for size in (n, SIZE_RATIO * n))
    first_order = (1 + 1 / case.gamma + 1 / abs(1 - case.gamma)) / n
    return [
        Measurement(
            float(row.mean()),
            float(standard_error(row)),
            first_order**2 / SIZE_RATIO * float(row.mean()),
            trials,
        )
        for row in extrapolated(small, large)
    ]
