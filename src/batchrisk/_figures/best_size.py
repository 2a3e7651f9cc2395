"""The paper's figures on the best batch size: 1 to 5, and 9. Like the paper, they use its bound."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np

from batchrisk._figures.recipe import (
    GAMMA,
    RISK,
    TITLES,
    XI,
    Settings,
    cuts,
    level,
    ramp,
    simulated,
    stated,
)
from batchrisk._optimal import optimal_batch_size
from batchrisk._risk import risk
from batchrisk.numerics.figures.panels import Panel, Series

_BOUND = "upper bound (reconstructed)"
_CHOSEN = "bound's best $b$"
_HIGH_SNR = 0.65


def simulable_best(name: str, settings: Settings, at: dict[str, Any]) -> Any:
    """The bound's best b among those that leave ten batches, since infinity cannot be run."""
    return optimal_batch_size(estimator=name, bound="upper", max_b=settings.n // 10, **at).b


def best_b(name: str, settings: Settings) -> Iterator[Panel]:
    axes = (
        ("xi", settings.xi, "gamma", np.linspace(1, 5, 600), GAMMA),
        ("gamma", settings.gamma, "xi", np.linspace(0.5, 0.999, 600), XI),
    )
    for fixed, values, varied, x, label in axes:
        series = []
        for shade, value in ramp(values):
            at: dict[str, Any] = {fixed: value, varied: x}
            best = optimal_batch_size(estimator=name, bound="upper", **at).b
            series.append(Series(stated(**{fixed: value}), x, best, (name, shade)))
        title = f"{TITLES[name]}, by its {_BOUND}\ncurves end where the best $b$ is infinite"
        yield Panel(title, label, "best $b$", tuple(series), log_y=True, top=100)


def best_bound(name: str, settings: Settings) -> Iterator[Panel]:
    gamma = np.linspace(1, 6, 400)
    for title, high in (("high SNR", True), ("low SNR", False)):
        series = [
            Series(
                stated(xi=xi),
                gamma,
                optimal_batch_size(gamma=gamma, xi=xi, estimator=name, bound="upper").risk,
                (name, shade),
            )
            for shade, xi in ramp([xi for xi in settings.xi if (xi > _HIGH_SNR) == high])
        ]
        if series:
            series.append(level("zero estimate", gamma, 1, "zero"))
            yield Panel(f"{TITLES[name]} at its best $b$, {title}", GAMMA, _BOUND, tuple(series))


def beside_min_norm(settings: Settings) -> Iterator[Panel]:
    gamma, tried = np.linspace(1.002, 4, 400), np.array([1.05, 1.15, 1.3, 1.6, 2, 2.5, 3, 3.5, 4])
    for xi in settings.xi:
        best, best_tried = (
            simulable_best("bmn", settings, {"gamma": g, "xi": xi}) for g in (gamma, tried)
        )
        bound = risk("bmn", gamma=gamma, xi=xi, b=best, bound="upper")
        series = (
            Series("min-norm (classical)", gamma, risk("min-norm", gamma=gamma, xi=xi), "min-norm"),
            Series("BMN's bound (reconstructed)", gamma, bound, "bmn", "dashed"),
            simulated("min-norm", tried, "min-norm", settings, gamma=tried, xi=xi),
            simulated(f"BMN, {_CHOSEN}", tried, "bmn", settings, gamma=tried, xi=xi, b=best_tried),
        )
        yield Panel(stated(settings, xi=xi), GAMMA, RISK, series, top=2.2 * float(bound.max()))


def beside_baselines(settings: Settings) -> Iterator[Panel]:
    for cut, fixed_b in product(cuts(settings), settings.b):
        series: list[Series] = []
        contenders: list[tuple[str, str, Any]] = [
            ("min-norm", "min-norm", None),
            (f"BMN, $b = {fixed_b:g}$", "bmn", fixed_b),
            (f"BMN, {_CHOSEN}", "bmn", "best"),
            (f"SBMN, {_CHOSEN}", "sbmn", "best"),
            ("best subsample", "subsampled", None),
            ("tuned ridge", "ridge", None),
        ]
        for label, name, b in contenders:
            dense, sparse = (
                cut.at(x) | {"b": simulable_best(name, settings, cut.at(x)) if b == "best" else b}
                for x in (cut.dense, cut.sparse)
            )
            series.append(
                Series(
                    label,
                    cut.dense,
                    risk(name, **dense),
                    name,
                    "dashdot" if b == fixed_b else "solid",
                )
            )
            series.append(simulated(f"_{label}, simulated", cut.sparse, name, settings, **sparse))
        title = f"{stated(settings, **cut.fixed)}\nlines: exact limits; points: simulation"
        yield Panel(title, cut.label, RISK, tuple(series), top=1.5)
