"""Figures that go beyond the paper."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import product

import numpy as np

from batchrisk._figures.recipe import BATCH, RISK, Settings, simulated, stated
from batchrisk._optimal import optimal_batch_size, search_space
from batchrisk._risk import risk
from batchrisk.numerics.figures.panels import Panel, Series
from batchrisk.numerics.finite_optimal import risks_at


def batch_size(settings: Settings) -> Iterator[Panel]:
    n = settings.n
    real = np.geomspace(1, n // 2, 400)
    sizes = np.unique(np.where(real < 4, real.round(2), real.round()))
    tried = np.unique(np.geomspace(1, n // 2, 12).round())
    for gamma, xi in product(settings.gamma, settings.xi):
        _, point = search_space(gamma, n, None, None, None, xi, None, None)
        above = real[gamma * real > 1.001]
        limit = risk("bmn", gamma=gamma, xi=xi, b=real)
        bound = risk("bmn", gamma=gamma, xi=xi, b=above, bound="upper")
        series = [
            Series("exact limit (derived)", real, limit, "bmn", "dashed"),
            Series("bound (reconstructed)", above, bound, "zero", "dotted"),
            Series(f"$n = {n}$ (approximate)", sizes, risks_at("bmn", point, sizes), "bmn"),
            simulated("simulated BMN", tried, "bmn", settings, gamma=gamma, xi=xi, b=tried),
        ]
        with suppress(ValueError):  # No size may be covered by the finite-size formula.
            best = optimal_batch_size(n=n, gamma=gamma, xi=xi)
            series.append(Series(f"its best, $b = {best.b}$", [best.b], [best.risk], "bmn", "star"))
        title = stated(settings, gamma=gamma, xi=xi)
        yield Panel(
            title, BATCH, RISK, tuple(series), log_x=True, top=2.5 * float(np.median(limit))
        )
