"""`optimal_batch_size`."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING
from warnings import warn

import numpy as np

from batchrisk._display import Table, Tabulated
from batchrisk._types import Argument, Numbers
from batchrisk.numerics.formulas.compiled import Floats, exceeds
from batchrisk.numerics.formulas.points import Points, each
from batchrisk.numerics.inputs.checks import checked
from batchrisk.numerics.inputs.names import match_name
from batchrisk.numerics.inputs.options import BMN_FAMILY, ESTIMATORS
from batchrisk.numerics.inputs.problem import noise_level, problem_size
from batchrisk.numerics.inputs.shapes import flatten, restore, restore_count
from batchrisk.numerics.search.finite import curve_for, finite_optimum
from batchrisk.numerics.search.grid import minimise_on_grid
from batchrisk.numerics.search.limit import minimise, objective_for

if TYPE_CHECKING:
    from batchrisk._formula import Formula


@dataclass(frozen=True)
class OptimalBatchSize(Tabulated):
    """The best whole b (or inf) and the best fractional b, each with the value minimised."""

    b: Numbers
    risk: Numbers
    b_real: Numbers
    risk_real: Numbers

    def _table(self) -> Table:
        rows = [("whole", self.b, self.risk), ("fractional", self.b_real, self.risk_real)]
        return Table("Optimal batch size", rows, header=("", "b", "risk"))


def optimal_batch_size(
    *,
    gamma: Argument = None,
    n: Argument = None,
    p: Argument = None,
    snr: Argument = None,
    snr_db: Argument = None,
    xi: Argument = None,
    estimator: str | Formula = "bmn",
    bound: str | None = None,
    min_b: Argument = None,
    max_b: Argument = None,
) -> OptimalBatchSize:
    """The b within `min_b` and `max_b` that minimises the risk. Ties go to the smaller b.

    With `bound="upper"` the paper's bound is minimised instead, over gamma*b > 1. With `n`, the
    finite-size risk is, and `estimator` may also be "averaging". It may also be a formula from
    `batch_rule_risk`, which is searched on a grid. `batch_advice` says more.

    >>> optimal_batch_size(gamma=1.5, snr=4).b
    3
    """
    shape, points = search_space(gamma, n, p, snr, snr_db, xi, min_b, max_b)
    if compiled := getattr(estimator, "_compiled", None):
        if (
            bound is not None
            or "n" in points
            or not {"b"} <= {*compiled.parameters} <= {"gamma", "b", "xi"}
        ):
            raise ValueError("a formula to minimise must be in gamma, xi and b, without bound or n")
        if not exceeds(points["gamma"] * points["min_b"], 1).all():
            warn(
                f"only the domain of {compiled.name} was searched; "
                "a b with gamma*b <= 1 may be better",
                stacklevel=2,
            )
        best = _columns([minimise_on_grid(compiled, point) for point in each(points)])
    elif "n" in points:
        name = batch_estimator(estimator, bound, finite=True)
        best = _columns([finite_optimum(name, at, curve_for(name, at)) for at in each(points)])
    else:
        best = minimise(
            objective_for(batch_estimator(estimator, bound, finite=False), bound), points
        )
    return OptimalBatchSize(
        restore_count(best[0], shape), *(restore(row, shape) for row in best[1:])
    )


def _columns(optima: list[tuple[float, ...]]) -> Floats:
    return np.array(optima, dtype=np.float64).reshape(-1, 4).T


def search_space(
    gamma: Argument,
    n: Argument,
    p: Argument,
    snr: Argument,
    snr_db: Argument,
    xi: Argument,
    min_b: Argument,
    max_b: Argument,
) -> tuple[tuple[int, ...], Points]:
    limits = {
        "min_b": checked("min_b", 1 if min_b is None else min_b, like="b"),
        "max_b": checked("max_b", math.inf if max_b is None else max_b, like="b", infinite=True),
    }
    return flatten(problem_size(gamma, n, p) | noise_level(snr, snr_db, xi) | limits)


def batch_estimator(estimator: object, bound: str | None, finite: bool) -> str:
    name = match_name("estimator", estimator, ESTIMATORS)
    if finite and bound is not None:
        raise ValueError("bounds exist only in the limit: give gamma alone, without n and p")
    if name == "averaging" and not finite:
        raise ValueError(
            "averaging has a best b only at a finite n; in the limit, ask risk for workers='best'"
        )
    if name not in (*BMN_FAMILY, "averaging"):
        raise ValueError(
            f"b can be optimised for {', '.join(BMN_FAMILY)} and averaging, not {name}"
        )
    return name
