"""The paper's comparisons with server averaging: figures 10 to 12."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np

from batchrisk._figures.best_size import simulable_best
from batchrisk._figures.recipe import AXES, RISK, TITLES, Contender, Cut, Settings, cuts, stated
from batchrisk._optimal import optimal_batch_size
from batchrisk.numerics.figures.panels import Panel, Series

_NAMES = ("bmn", "sbmn", "averaging")


def fixed_b(settings: Settings) -> Iterator[Panel]:
    for b, cut in product(settings.b, cuts(settings)):
        contenders = [Contender(name, cut, b) for name in _NAMES]
        yield _panel(stated(settings, b=b, **cut.fixed), contenders, settings)


def best_b(settings: Settings) -> Iterator[Panel]:
    best = partial(optimal_batch_size, estimator="averaging", n=settings.n)
    for cut in cuts(settings):
        contenders = [Contender(name, cut, simulable_best(name, settings)) for name in _NAMES[:2]]
        contenders.append(Contender("averaging", cut, lambda at: best(**at).b))
        title = f"{stated(settings, **cut.fixed)}\nbest $b$; for BMN and SBMN, the bound's"
        yield _panel(title, contenders, settings)


def against_b(settings: Settings) -> Iterator[Panel]:
    sizes = np.arange(1.0, settings.n // 2 + 1)
    tried = np.unique(np.geomspace(1, sizes[-1], 10).round())
    for gamma, xi in product(settings.gamma, settings.xi):
        cut = Cut("b", {"gamma": gamma, "xi": xi}, sizes, tried)
        contenders = [Contender(name, cut) for name in _NAMES]
        yield _panel(stated(settings, **cut.fixed), contenders, settings)


def _panel(title: str, contenders: list[Contender], settings: Settings) -> Panel:
    series: list[Series] = []
    for each in contenders:
        label = TITLES[each.name]
        series += [each.finite(f"_{label}, formula", settings.n), each.simulated(label, settings)]
    title += "\nlines: at this $n$ (BMN and SBMN approximate)"
    axis = contenders[0].cut.axis
    log_x = axis == "b"
    return Panel(title, AXES[axis], RISK, tuple(series), log_x=log_x, top=1.2 if log_x else 1.5)
