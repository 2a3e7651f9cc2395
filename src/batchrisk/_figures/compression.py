"""The plot of a `Compression`."""

from collections.abc import Mapping, Sequence

import numpy as np

from batchrisk._figures import Plot
from batchrisk.numerics.figures.drawing import draw_figure
from batchrisk.numerics.figures.panels import Panel, Series

_CAPTION = "Cross-validated error against bytes sent, for summaries and for one row in b."


def compression_plot(rows: Sequence[Mapping[str, float]], b: float, tolerance: float) -> Plot:
    column = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    sent, error, chosen = column["bytes"], column["error"], column["b"] == b
    series = []
    for label, prefix, colour in (
        ("summaries", "", "bmn"),
        ("one row in b", "subsampled_", "subsampled"),
    ):
        errors, stderr = column[f"{prefix}error"], column[f"{prefix}stderr"]
        series.append(Series(label, sent, errors, colour))
        series.append(Series(f"_{label}, measured", sent, errors, colour, "points", stderr))
    allowed = np.full(len(sent), (1 + tolerance) * error[0])
    series.append(Series(f"{100 * tolerance:g}% above b = 1", sent, allowed, "zero", "dotted"))
    series.append(Series(f"largest b below it: {b:g}", sent[chosen], error[chosen], "bmn", "star"))
    labels = "The cost of compression", "bytes sent", "error over the target's variance"
    panels = (Panel(*labels, tuple(series), log_x=True, log_y=bool(error.min() > 0)),)
    (axes,) = draw_figure(panels)
    return Plot("compression", _CAPTION, axes.figure.figure, (axes,), panels)
