"""What a figure shows, as numbers."""

from dataclasses import dataclass
from typing import Literal

from numpy.typing import ArrayLike

Style = Literal["solid", "dashed", "dotted", "dashdot", "points", "star", "map"]
Colour = str | tuple[str, float]


@dataclass(frozen=True)
class Series:
    """A curve, simulated points with standard errors, or a map with a `z` for each (x, y).

    `colour` is an estimator's name, which keeps its colour everywhere, or that name with a shade
    from 0 to 1 for the values of a parameter. A label that starts with `_` stays out of the
    legend.
    """

    label: str
    x: ArrayLike
    y: ArrayLike
    colour: Colour
    style: Style = "solid"
    stderr: ArrayLike | None = None
    z: ArrayLike | None = None


@dataclass(frozen=True)
class Panel:
    """`top` cuts off blow-ups, which would otherwise flatten everything else."""

    title: str
    x_label: str
    y_label: str
    series: tuple[Series, ...]
    log_x: bool = False
    log_y: bool = False
    top: float | None = None
