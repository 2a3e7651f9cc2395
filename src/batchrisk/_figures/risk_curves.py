"""The paper's figures at fixed batch sizes: 6 to 8, and 13."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from batchrisk._figures.recipe import BATCH, GAMMA, RISK, TITLES, Settings, ramp, simulated, stated
from batchrisk._risk import risk
from batchrisk.numerics.figures.panels import Panel, Series, Style

_FAMILY = ("bmn", "sbmn")
_SIDES: dict[str, Style] = {"upper": "dashed", "lower": "dotted"}
_EXACT = "lines: exact limit (derived); points: simulation"


def between_bounds(settings: Settings) -> Iterator[Panel]:
    settings = replace(settings, grows=True)
    for name, b in product(_FAMILY, settings.b):
        gamma, tried = np.geomspace(1.01 / b, 4, 300), np.geomspace(2 / b, 3.8, 8)
        series: list[Series] = []
        for shade, xi in ramp(settings.xi):
            colour, label = (name, shade), stated(xi=xi)
            for side, style in _SIDES.items():
                values = risk(name, gamma=gamma, xi=xi, b=b, bound=side)
                series.append(Series(f"_{label}, {side} bound", gamma, values, colour, style))
            series.append(simulated(label, tried, name, settings, colour, gamma=tried, xi=xi, b=b))
        title = f"{TITLES[name]}, {stated(settings, b=b)}\nlines: the two bounds (reconstructed)"
        yield Panel(title, GAMMA, RISK, tuple(series), log_x=True, top=5 if name == "bmn" else 1.6)


def across_interpolation(settings: Settings) -> Iterator[Panel]:
    settings = replace(settings, grows=True)
    gamma, tried = np.geomspace(0.08, 4, 1200), np.geomspace(0.1, 3.8, 13)
    for xi, name in product(settings.xi, _FAMILY):
        series = [
            Series("min-norm", gamma, risk("min-norm", gamma=gamma, xi=xi), "min-norm", "dotted")
        ]
        for shade, b in ramp(settings.b):
            colour, label = (name, shade), stated(b=b)
            series.append(
                Series(f"_{label}, limit", gamma, risk(name, gamma=gamma, xi=xi, b=b), colour)
            )
            series.append(simulated(label, tried, name, settings, colour, gamma=tried, xi=xi, b=b))
        series.append(series.pop(0))  # On top, since BMN at b = 1 is the same curve.
        title = f"{TITLES[name]}, {stated(settings, xi=xi)}\n{_EXACT}"
        yield Panel(title, GAMMA, RISK, tuple(series), log_x=True, top=2)


def against_b(settings: Settings) -> Iterator[Panel]:
    last = max(2, math.isqrt(settings.n))
    b, tried = np.geomspace(1, last, 200), np.unique(np.geomspace(1, last, 9).round())
    for gamma in settings.gamma:
        series: list[Series] = []
        for shade, xi in ramp(settings.xi):
            colour, label = ("bmn", shade), stated(xi=xi)
            series.append(
                Series(f"_{label}, limit", b, risk("bmn", gamma=gamma, xi=xi, b=b), colour)
            )
            series.append(
                simulated(label, tried, "bmn", settings, colour, gamma=gamma, xi=xi, b=tried)
            )
        title = f"BMN, {stated(settings, gamma=gamma)}\n{_EXACT}"
        yield Panel(title, BATCH, RISK, tuple(series), log_x=True, top=3)


def iterated(settings: Settings) -> Iterator[Panel]:
    gamma, tried = np.linspace(0.8, 4, 200), np.linspace(0.9, 3.9, 8)
    first, total = settings.b[0], math.prod(settings.b)
    levels = ", ".join(f"{b:g}" for b in settings.b)
    for xi in settings.xi:
        series = (
            Series(
                f"limit, $b = {first:g}$",
                gamma,
                risk("bmn", gamma=gamma, xi=xi, b=first),
                ("bmn", 0.0),
                "dashdot",
            ),
            Series(
                f"limit, $b = {total:g}$", gamma, risk("bmn", gamma=gamma, xi=xi, b=total), "bmn"
            ),
            simulated(
                f"one level of {total:g}", tried, "bmn", settings, gamma=tried, xi=xi, b=total
            ),
            simulated(
                f"levels {levels}",
                tried + 0.05,
                "bmn",
                settings,
                ("bmn", 1.0),
                gamma=tried + 0.05,
                xi=xi,
                levels=settings.b,
            ),
        )
        yield Panel(f"BMN, {stated(settings, xi=xi)}\n{_EXACT}", GAMMA, RISK, series, top=3)
