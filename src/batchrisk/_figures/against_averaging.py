"""The paper's comparisons with server averaging: figures 10 to 12."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from batchrisk._figures.best_size import simulable_best
from batchrisk._figures.recipe import (
    BATCH,
    RISK,
    TITLES,
    Cut,
    Settings,
    cuts,
    finite_curve,
    simulated,
    stated,
)
from batchrisk._optimal import optimal_batch_size
from batchrisk.numerics.figures.panels import Panel, Series

_LINES = "lines: at this $n$ (BMN and SBMN approximate)"

# The batch size for an estimator, at gamma and xi.
Sizes = Callable[[str, dict[str, Any]], Any]


def fixed_b(settings: Settings) -> Iterator[Panel]:
    for b, cut in product(settings.b, cuts(settings)):
        title = stated(settings, b=b, **cut.fixed)
        yield _along(cut, settings, title, partial(lambda size, *_: size, b))


def best_b(settings: Settings) -> Iterator[Panel]:
    def best(name: str, at: dict[str, Any]) -> Any:
        if name == "averaging":
            return optimal_batch_size(estimator=name, n=settings.n, **at).b
        return simulable_best(name, settings, at)

    for cut in cuts(settings):
        title = f"{stated(settings, **cut.fixed)}\nbest $b$; for BMN and SBMN, the bound's"
        yield _along(cut, settings, title, best)


def against_b(settings: Settings) -> Iterator[Panel]:
    sizes = np.arange(1.0, settings.n // 2 + 1)
    tried = np.unique(np.geomspace(1, sizes[-1], 10).round())
    for gamma, xi in product(settings.gamma, settings.xi):
        fixed = {"gamma": gamma, "xi": xi}
        series = _contenders(Cut("b", fixed, sizes, tried), settings, lambda _, at: at["b"])
        yield Panel(
            f"{stated(settings, **fixed)}\n{_LINES}", BATCH, RISK, series, log_x=True, top=1.2
        )


def _along(cut: Cut, settings: Settings, title: str, sizes: Sizes) -> Panel:
    return Panel(f"{title}\n{_LINES}", cut.label, RISK, _contenders(cut, settings, sizes), top=1.5)


def _contenders(cut: Cut, settings: Settings, sizes: Sizes) -> tuple[Series, ...]:
    series: list[Series] = []
    for name in ("bmn", "sbmn", "averaging"):
        dense, sparse = (cut.at(x) | {"b": sizes(name, cut.at(x))} for x in (cut.dense, cut.sparse))
        series.append(
            Series(
                f"_{TITLES[name]}, formula",
                cut.dense,
                finite_curve(name, settings.n, **dense),
                name,
            )
        )
        series.append(simulated(TITLES[name], cut.sparse, name, settings, **sparse))
    return tuple(series)
