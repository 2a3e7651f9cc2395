"""`figure`: the paper's figures and ours, by name."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from batchrisk._figures.catalogue import RECIPES
from batchrisk._figures.recipe import settle
from batchrisk._types import Argument
from batchrisk.numerics.figures import drawing, saving
from batchrisk.numerics.figures.panels import Panel
from batchrisk.numerics.inputs.names import match_name


@dataclass(frozen=True)
class Plot:
    """A drawn figure. Error bars are two standard errors each way."""

    name: str
    caption: str
    figure: Figure = field(repr=False)
    axes: tuple[Axes, ...] = field(repr=False)
    _panels: tuple[Panel, ...] = field(repr=False)

    @property
    def rows(self) -> list[dict[str, Any]]:
        """The plotted numbers: panel, series, x and y, and stderr or z where there is one."""
        return list(saving.plotted_rows(self._panels))

    def save(self, path: str | PathLike[str]) -> Path:
        """Write a PDF, SVG or PNG, and the numbers beside it; returns the CSV's path."""
        return saving.save(self.figure, self._panels, Path(path))

    def _repr_png_(self) -> bytes:
        picture = BytesIO()
        self.figure.savefig(picture, format="png", dpi=130)
        return picture.getvalue()


def figure(
    name: int | str,
    *,
    gamma: Argument = None,
    snr: Argument = None,
    snr_db: Argument = None,
    xi: Argument = None,
    b: Argument = None,
    n: int | None = None,
    trials: int | None = None,
    seed: int = 0,
    jobs: int = 1,
    axes: Axes | Sequence[Axes] | None = None,
    progress: bool | None = None,
) -> Plot:
    """Draw a figure, by the paper's number or by name, on new axes or on yours (one a panel).

    Each figure takes the parameters that it holds fixed, as one value or a list.
    """
    name = match_name("figure", str(name), RECIPES)
    recipe = RECIPES[name]
    given = {"gamma": gamma, "b": b, "n": n, "trials": trials}
    settings = settle(name, recipe, given, (snr, snr_db, xi), seed, jobs, progress)
    panels = tuple(recipe.panels(settings))
    targets = (
        drawing.new_axes(panels)
        if axes is None
        else np.ravel(np.array(axes, dtype=object)).tolist()
    )
    if len(targets) != len(panels) or not all(isinstance(target, Axes) for target in targets):
        raise ValueError(f"figure {name} has {len(panels)} panel(s) here, and needs as many axes")
    for panel, target in zip(panels, targets, strict=True):
        drawing.draw(panel, target)
    root = targets[0].figure.figure
    return Plot(name, recipe.caption, root, tuple(targets), panels)
