"""The limiting risk of each estimator: which formula applies where."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from batchrisk.numerics.formulas.compiled import Floats
from batchrisk.numerics.formulas.points import (
    Points,
    by_regime,
    count,
    evaluate,
    holds,
    regime_values,
    select,
    with_values,
)
from batchrisk.numerics.inputs.names import match_name
from batchrisk.numerics.search.brackets import best_of, whole_argmin

_INTERPOLATION = ("interpolation_risk", "noiseless_interpolation_risk")
_BMN = ("bmn_risk", "bmn_risk_below", *_INTERPOLATION)

# The first formula whose conditions hold is the one that applies.
REGIMES = {
    "min-norm": ("min_norm_risk", "min_norm_risk_below", *_INTERPOLATION),
    "bmn": _BMN,
    "sbmn": ("sbmn_risk", "sbmn_risk_below", *_INTERPOLATION),
    "tuned-bmn": (
        "tuned_bmn_risk",
        "tuned_bmn_risk_below",
        "tuned_bmn_interpolation_risk",
        "noiseless_interpolation_risk",
    ),
    "ridge": ("ordinary_ridge_risk", "ridge_risk", *_BMN),
    "subsampled": ("subsampled_risk", "subsampled_risk_below", *_INTERPOLATION),
    "averaging": (
        "averaging_risk",
        "averaging_risk_below",
        "averaging_interpolation_risk",
        "averaging_noiseless_interpolation_risk",
    ),
}
_TUNED_RIDGE = ("ordinary_tuned_ridge_risk", "tuned_ridge_risk", *_BMN)

# Risk formula -> (bias, excess noise).
_PARTS = {
    "min_norm_risk": ("min_norm_bias", "min_norm_noise"),
    "bmn_risk": ("bmn_bias", "bmn_noise"),
    "sbmn_risk": ("bmn_bias", "sbmn_noise"),
    "tuned_bmn_risk": ("bmn_bias", "tuned_bmn_noise"),
    "bmn_upper_bound": ("bias_upper_bound", "noise_upper_bound"),
    "bmn_lower_bound": ("bias_lower_bound", "noise_lower_bound"),
    "sbmn_upper_bound": ("bias_upper_bound", "sbmn_noise_upper_bound"),
    "sbmn_lower_bound": ("bias_lower_bound", "sbmn_noise_lower_bound"),
}


@dataclass(frozen=True)
class Risks:
    """Risks, the formula behind each, and the options that theory chose.

    Where no formula applies, the risk is NaN; such results never reach a user.
    """

    values: Floats
    formulas: NDArray[np.str_]
    chosen: Points = field(default_factory=dict)


def bound_formula(estimator: str, bound: object) -> str:
    side = match_name("bound", bound, ("upper", "lower"))
    if estimator not in ("bmn", "sbmn"):
        raise ValueError(f"the paper has bounds for bmn and sbmn only, not for {estimator}")
    return f"{estimator}_{side}_bound"


def limit_risk(estimator: str, points: Points, bound: object = None) -> Risks:
    if bound is not None:
        return Risks(*by_regime([bound_formula(estimator, bound)], points))
    if estimator == "ridge" and "penalty" not in points:
        return Risks(*by_regime(_TUNED_RIDGE, points), {"penalty": best_penalty(points)})
    if estimator == "subsampled" and "b" not in points:
        return _best_subsample(points)
    if estimator == "averaging" and "b" in points:
        return _fixed_batch_averaging(points)
    if estimator == "averaging" and "workers" not in points:
        chosen = {"workers": _best_workers(points)}
        return Risks(*by_regime(REGIMES[estimator], points | chosen), chosen)
    return Risks(*by_regime(REGIMES[estimator], points))


def limit_parts(risks: Risks, points: Points) -> tuple[Floats, Floats]:
    """Bias and excess noise, for min-norm and the BMN family."""
    # Summaries that span every feature leave no bias.
    bias, noise = np.zeros(count(points)), risks.values.copy()
    for formula in _PARTS.keys() & set(risks.formulas.tolist()):
        here = risks.formulas == formula
        bias[here], noise[here] = (evaluate(part, select(points, here)) for part in _PARTS[formula])
    return bias, noise


def best_penalty(points: Points) -> Floats:
    finite = np.isfinite(points["b"])
    penalty = np.where(points["one_minus_xi"] > 0, np.inf, 0.0)
    penalty[finite] = evaluate("ridge_best_penalty", select(points, finite))
    return penalty


def scale_of(estimator: str, points: Points) -> Floats:
    """The factor that the estimator applies to BMN."""
    if estimator == "sbmn":
        return points["xi"]
    if estimator != "tuned-bmn":
        return np.ones(count(points))
    # At the interpolation point the estimate is either exact or infinitely noisy.
    scale = np.where(points["one_minus_xi"] > 0, 0.0, 1.0)
    for formula in ("tuned_bmn_scale", "tuned_bmn_scale_below"):
        here = holds(formula, points)
        scale[here] = evaluate(formula, select(points, here))
    return scale


def observed(points: Points) -> Points:
    """The problem as the estimator meets it, with the unobserved signal as more noise."""
    if "observed_share" not in points:
        return points
    return points | {
        "xi": evaluate("misspecified_wiener_coefficient", points),
        "one_minus_xi": evaluate("misspecified_noise_share", points),
    }


def with_unobserved(risks: Floats, points: Points) -> Floats:
    """The whole risk, from that of the `observed` problem."""
    if "observed_share" not in points:
        return risks
    return evaluate("misspecified_risk", points | {"base_risk": risks})


def _best_subsample(points: Points) -> Risks:
    options = [
        by_regime(REGIMES["min-norm"], with_values(points, b=1)),
        by_regime(("subsampled_best_risk", "zero_risk"), points),
    ]
    keep_all = options[0][0] <= options[1][0]
    values, formulas = (np.where(keep_all, *pair) for pair in zip(*options, strict=True))
    share = keep_all.astype(np.float64)
    some = formulas == "subsampled_best_risk"
    share[some] = points["gamma"][some] / evaluate("subsampled_best_ratio", select(points, some))
    return Risks(values, formulas, {"kept_share": share})


def _fixed_batch_averaging(points: Points) -> Risks:
    if np.isinf(points["b"]).any():
        raise ValueError("b = inf does not say how many workers average; give workers instead")
    return Risks(*by_regime(["averaging_fixed_batch_risk"], points))


def _best_workers(points: Points) -> Floats:
    """With more rows than features each, one worker is best. Beyond two, there is one dip."""

    def risk_with(workers: Floats) -> Floats:
        return regime_values(REGIMES["averaging"], points | {"workers": workers})

    ones = np.ones(count(points))
    many = whole_argmin(risk_with, np.maximum(3, np.floor(1 / points["gamma"]) + 1))
    return best_of(risk_with, ones, 2 * ones, many)
