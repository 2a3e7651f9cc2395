"""The risk of a chosen estimator, in the limit or at a finite size."""

from contextlib import suppress
from dataclasses import dataclass, replace

from batchrisk.numerics.formulas.points import Points
from batchrisk.numerics.inputs.options import Choice
from batchrisk.numerics.risk.correlated import correlated_risk
from batchrisk.numerics.risk.finite import finite_risk
from batchrisk.numerics.risk.limit import Risks, limit_risk, observed, with_unobserved
from batchrisk.numerics.risk.spectrum import Spectrum


@dataclass(frozen=True)
class Prediction:
    """What theory expects of one simulation: its best value, and the limit beside it."""

    theory: float | None = None
    formula: str | None = None
    limit: float | None = None


def risks_of(choice: Choice, points: Points, bound: str | None = None) -> Risks:
    if "n" not in points:
        risks = limit_risk(choice.name, observed(points), bound)
    elif bound is not None:
        raise ValueError("bounds exist only in the limit: give gamma alone, without n and p")
    elif sum(size > 1 for size in choice.levels) > 1:
        raise ValueError("iterated BMN has no finite-size formula; use simulate at this size")
    else:
        risks = finite_risk(choice.name, observed(points))
    return replace(risks, values=with_unobserved(risks.values, points))


def prediction_risks(choice: Choice, points: Points, spectrum: Spectrum) -> Risks:
    if sum(size > 1 for size in choice.levels) > 1:
        raise ValueError("iterated BMN has no formula for correlated features; use simulate")
    risks = correlated_risk(choice.name, observed(points), spectrum)
    return replace(risks, values=with_unobserved(risks.values, points))


def predict(
    choice: Choice, point: Points, features: str = "gaussian", spectrum: Spectrum | None = None
) -> Prediction:
    """The finite-size risk where a formula covers it, and otherwise the limit.

    Finite-size formulas are for isotropic Gaussian features only.
    """
    unsized = {name: values for name, values in point.items() if name not in ("n", "p")}
    limit = best = None
    with suppress(ValueError):
        limit = best = (
            prediction_risks(choice, point, spectrum) if spectrum else risks_of(choice, unsized)
        )
    if features == "gaussian" and spectrum is None:
        with suppress(ValueError):
            best = risks_of(choice, point)
    if best is None:
        return Prediction()
    limit_value = None if limit is None else limit.values.item()
    return Prediction(best.values.item(), str(best.formulas[0]), limit_value)
