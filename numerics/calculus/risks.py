"""The risk of any covered tree: by the calculus, or at a finite size where that has a formula."""

from dataclasses import replace

import numpy as np

from batchrisk.numerics.calculus.best import best_risk, plan_for
from batchrisk.numerics.calculus.program import ROWS
from batchrisk.numerics.estimators import stages
from batchrisk.numerics.estimators.batches import share_of
from batchrisk.numerics.estimators.stages import PAPERS_WEIGHTS, Estimator, NoFormula, pipeline
from batchrisk.numerics.estimators.trees import with_best
from batchrisk.numerics.estimators.values import argument_values, require_in_range
from batchrisk.numerics.formulas.compiled import Floats
from batchrisk.numerics.formulas.points import Points, count
from batchrisk.numerics.risk.finite import layout_risk, workers_risk
from batchrisk.numerics.risk.layout import layout_of
from batchrisk.numerics.risk.limit import Risks
from batchrisk.numerics.risk.spectrum import Spectrum
from batchrisk.theory.composed import combiners

_PROBLEM = ("n", "p", "gamma", "xi", "one_minus_xi")


def limit_risks(tree: Estimator, points: Points, spectrum: Spectrum | None = None) -> Risks:
    tuned = plan_for(tree, spectrum is not None).tuned
    require_in_range(tree, points)
    if spectrum:
        points = points | {ROWS.name: spectrum.rank / points["n"]}
    values, best, _ = best_risk(tree, points, spectrum)
    name = (combiners.TUNED_RISK if tuned else combiners.RISK).name
    return Risks(values, np.full(len(values), name), best=best, in_limit=np.ones(len(values), bool))


def sized_risks(tree: Estimator, points: Points) -> Risks:
    """The finite-size risk at the points where there is one, and the limit at the others."""
    limit = limit_risks(tree, points)
    names = [f"_best_{index}" for index in range(len(limit.best))]
    settled = points | dict(zip(names, limit.best.values(), strict=True))
    if (finite := _finite(with_best(tree, names), settled)) is None:
        return limit
    uncovered = np.isnan(finite.values)
    return replace(
        limit,
        values=np.where(uncovered, limit.values, finite.values),
        formulas=np.where(uncovered, limit.formulas, finite.formulas.astype(str)),
        in_limit=uncovered,
    )


def best_values(tree: Estimator, point: Points, spectrum: Spectrum | None) -> list[float]:
    """What a fit at one point takes for each "best"."""
    try:
        return [values.item() for values in limit_risks(tree, point, spectrum).best.values()]
    except NoFormula as error:
        reason = str(error).removesuffix("; use simulate")
        raise NoFormula(f"'best' needs a formula, and there is {reason}; give a number") from None


def _finite(tree: Estimator, points: Points) -> Risks | None:
    problem = {name: points[name] for name in _PROBLEM}
    scale = np.prod(
        [np.ones(count(points)), *(argument_values(it.c, points) for it in tree.scales)], 0
    )
    b: Floats = np.ones(count(points))
    match (*tree.rows, tree.core):
        case (stages.Average(member, parts),) if (
            member.stages == (stages.MinNorm(),) and not tree.scales
        ):
            return workers_risk(tree, problem | {"workers": argument_values(parts, points)})
        case (stages.Batches(size, weights, True), stages.MinNorm()) if weights == PAPERS_WEIGHTS:
            b = argument_values(size, points)
        case (stages.Subsample(share), stages.MinNorm()):
            pairs = zip(
                points["n"].astype(int).tolist(),
                argument_values(share, points).tolist(),
                strict=True,
            )
            problem["n"] = np.array([share_of(*pair) for pair in pairs], dtype=np.float64)
        case (stages.MinNorm(),):
            pass
        case _:
            return None
    scaled = pipeline(stages.MinNorm(), stages.Scale("c"))
    return layout_risk(scaled, problem | {"b": b, "c": scale}, layout_of(problem["n"], b))
