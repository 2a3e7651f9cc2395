"""Panels drawn in one style: safe for colour-blind readers, and legible at column width."""

import math
from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, ListedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter
from matplotlib.typing import ColorType

from batchrisk.numerics.figures.panels import Colour, Panel, Series

# Okabe and Ito's palette.
COLOURS = {
    "bmn": "#0072B2",
    "sbmn": "#D55E00",
    "tuned-bmn": "#CC79A7",
    "min-norm": "#000000",
    "ridge": "#009E73",
    "averaging": "#E69F00",
    "subsampled": "#56B4E9",
    "zero": "#888888",
}
_MARKERS = {
    "bmn": "o",
    "sbmn": "s",
    "tuned-bmn": "D",
    "min-norm": "^",
    "ridge": "v",
    "averaging": "P",
}
_PANEL_INCHES = (3.4, 3.1)
_TEXT_POINTS = 8
# The ticks in each decade, by the largest ratio of an axis's ends that they suit.
_LOG_TICKS = {6: (1, 2, 3, 5, 7), 150: (1, 2, 5), 1e4: (1,)}
_MAP_BANDS = {1: "1", 2: "2", 3: "3-4", 5: "5-9", 10: "10-29", 30: "30+", math.inf: r"$\infty$"}


def new_axes(panels: Sequence[Panel]) -> list[Axes]:
    """A figure that pyplot does not know of, so that no window opens and none is left behind."""
    columns = 3 if len(panels) % 3 == 0 else min(len(panels), 2)
    rows = math.ceil(len(panels) / columns)
    width, height = _PANEL_INCHES
    figure = Figure(figsize=(width * columns, height * rows), dpi=200, layout="constrained")
    return [figure.add_subplot(rows, columns, index + 1) for index in range(len(panels))]


def draw(panel: Panel, axes: Axes) -> None:
    for series in panel.series:
        _draw_series(series, axes)
    axes.set_title(panel.title, fontsize=_TEXT_POINTS + 0.5)
    axes.set_xlabel(panel.x_label, fontsize=_TEXT_POINTS + 1)
    axes.set_ylabel(panel.y_label, fontsize=_TEXT_POINTS + 1)
    axes.tick_params(labelsize=_TEXT_POINTS)
    axes.spines[["top", "right"]].set_visible(False)
    if panel.log_x:
        axes.set_xscale("log")
    if panel.log_y:
        axes.set_yscale("log")
    _cut_off(panel, axes)
    for axis, limits in ((axes.xaxis, axes.get_xlim()), (axes.yaxis, axes.get_ylim())):
        if axis.get_scale() == "log" and (span := max(limits) / min(limits)) < 1e4:
            steps = next(steps for widest, steps in _LOG_TICKS.items() if span < widest)
            axis.set_major_locator(LogLocator(subs=steps))
            axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
            axis.set_minor_formatter(NullFormatter())
    # Below the axes, a legend hides no curve whatever parameters the user picks.
    axes.legend(
        loc="upper center",
        bbox_to_anchor=(0.45, 0),
        borderaxespad=4.4,
        ncols=2,
        fontsize=_TEXT_POINTS - 0.5,
        frameon=False,
        columnspacing=1,
        labelspacing=0.25,
    )


def _colour(colour: Colour) -> ColorType:
    if isinstance(colour, str):
        return COLOURS[colour]
    name, shade = colour
    ramp = LinearSegmentedColormap.from_list(name, ["white", COLOURS[name], "black"])
    return ramp(0.27 + 0.53 * shade)


def _marker(colour: Colour) -> str:
    """Shapes repeat what colour says, for print and for colour-blind readers."""
    if isinstance(colour, tuple):
        return "os^Dv"[round(4 * colour[1])]
    return _MARKERS.get(colour, "o")


def _draw_series(series: Series, axes: Axes) -> None:
    x, y = (np.asarray(values, dtype=float) for values in (series.x, series.y))
    y = np.where(np.isfinite(y), y, np.nan)
    colour = _colour(series.colour)
    if series.style == "map":
        _draw_map(series, axes)
    elif series.style == "points":
        marker = _marker(series.colour)
        twice = None if series.stderr is None else 2 * np.asarray(series.stderr)
        axes.errorbar(
            x, y, twice, fmt=marker, color=colour, label=series.label,
            markersize=3, markerfacecolor="white", markeredgewidth=0.8, elinewidth=0.8, zorder=3,
        )  # fmt: skip
    elif series.style == "star":
        axes.plot(x, y, "*", color=colour, label=series.label, markersize=9, zorder=4)
    else:
        axes.plot(x, y, color=colour, label=series.label, linestyle=series.style, linewidth=1.2)


def _draw_map(series: Series, axes: Axes) -> None:
    """Batch sizes in bands, with the last band for infinity."""
    band = np.digitize(np.asarray(series.z, dtype=float), list(_MAP_BANDS)) - 1
    shades = mpl.colormaps["viridis"](np.linspace(0.3, 1, len(_MAP_BANDS) - 1))
    palette = ListedColormap([*shades, "#EEEEEE"])
    limits: dict[str, Any] = {"vmin": -0.5, "vmax": len(_MAP_BANDS) - 0.5}
    mesh = axes.pcolormesh(series.x, series.y, band, cmap=palette, rasterized=True, **limits)
    bar = axes.figure.colorbar(mesh, ax=axes)
    bar.set_ticks(range(len(_MAP_BANDS)), labels=list(_MAP_BANDS.values()))
    bar.ax.tick_params(labelsize=_TEXT_POINTS)
    bar.set_label(series.label, fontsize=_TEXT_POINTS)


def _cut_off(panel: Panel, axes: Axes) -> None:
    values = np.concatenate([np.ravel(series.y) for series in panel.series]).astype(float)
    values = values[np.isfinite(values)]
    if panel.top is None or not values.size or values.max() <= panel.top:
        return
    # If the user's parameters lift every curve above the cut, keep the lower half in view.
    top = max(panel.top, float(np.median(values)))
    low = float(values[values > 0].min() / 1.1 if panel.log_y else values.min())
    axes.set_ylim(low if panel.log_y else low - 0.05 * (top - low), top)
