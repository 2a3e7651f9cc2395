"""The paper's figures at fixed batch sizes: 6 to 8, and 13."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from batchrisk._figures.recipe import (
    BATCH,
    GAMMA,
    RISK,
    TITLES,
    Contender,
    Cut,
    Settings,
    limit_and_points,
    ramp,
    stated,
)
from batchrisk.numerics.figures.panels import Panel, Series, Style

_FAMILY = ("bmn", "sbmn")
_SIDES: dict[str, Style] = {"upper": "dashed", "lower": "dotted"}
_BOUNDS = "lines: bounds (reconstructed); points: simulation"
_EXACT = "lines: exact limit (derived); points: simulation"


def between_bounds(settings: Settings) -> Iterator[Panel]:
    settings = replace(settings, grows=True)
    for name, b in product(_FAMILY, settings.b):
        gamma, tried = np.geomspace(1.01 / b, 4, 300), np.geomspace(2 / b, 3.8, 8)
        series: list[Series] = []
        for shade, xi in ramp(settings.xi):
            each = Contender(name, Cut("gamma", {"xi": xi}, gamma, tried), b, shade)
            for side, style in _SIDES.items():
                series.append(each.limit(f"_{stated(xi=xi)}, {side} bound", style, side))
            series.append(each.simulated(stated(xi=xi), settings))
        series += [Series(f"{side} bound", [], [], "zero", style) for side, style in _SIDES.items()]
        title = f"{TITLES[name]}, {stated(settings, b=b)}\n{_BOUNDS}"
        yield Panel(title, GAMMA, RISK, tuple(series), log_x=True, top=5 if name == "bmn" else 1.6)


def across_interpolation(settings: Settings) -> Iterator[Panel]:
    settings = replace(settings, grows=True)
    gamma, tried = np.geomspace(0.08, 4, 1200), np.geomspace(0.1, 3.8, 13)
    for xi, name in product(settings.xi, _FAMILY):
        cut = Cut("gamma", {"xi": xi}, gamma, tried)
        series: list[Series] = []
        for shade, b in ramp(settings.b):
            series += limit_and_points(Contender(name, cut, b, shade), stated(b=b), settings)
        # On top, since BMN at b = 1 is the same curve.
        series.append(Contender("min-norm", cut).limit("min-norm", "dotted"))
        title = f"{TITLES[name]}, {stated(settings, xi=xi)}\n{_EXACT}"
        yield Panel(title, GAMMA, RISK, tuple(series), log_x=True, top=2)


def against_b(settings: Settings) -> Iterator[Panel]:
    last = max(2, math.isqrt(settings.n))
    b, tried = np.geomspace(1, last, 200), np.unique(np.geomspace(1, last, 9).round())
    for gamma in settings.gamma:
        series: list[Series] = []
        for shade, xi in ramp(settings.xi):
            bmn = Contender("bmn", Cut("b", {"gamma": gamma, "xi": xi}, b, tried), shade=shade)
            series += limit_and_points(bmn, stated(xi=xi), settings)
        title = f"BMN, {stated(settings, gamma=gamma)}\n{_EXACT}"
        yield Panel(title, BATCH, RISK, tuple(series), log_x=True, top=3)


def iterated(settings: Settings) -> Iterator[Panel]:
    gamma, tried = np.linspace(0.8, 4, 200), np.linspace(0.9, 3.9, 8)
    first, total = settings.b[0], math.prod(settings.b)
    levels = ", ".join(f"{b:g}" for b in settings.b)
    for xi in settings.xi:
        cut = Cut("gamma", {"xi": xi}, gamma, tried)
        single = Contender("bmn", cut, total)
        nested = Contender("bmn", replace(cut, sparse=tried + 0.05), shade=1.0)
        series = (
            Contender("bmn", cut, first, 0.0).limit(f"limit, $b = {first:g}$"),
            single.limit(f"limit, $b = {total:g}$"),
            single.simulated(f"one level of {total:g}", settings),
            nested.simulated(f"levels {levels}", settings, levels=settings.b),
        )
        yield Panel(f"BMN, {stated(settings, xi=xi)}\n{_EXACT}", GAMMA, RISK, series, top=3)
