"""Results as aligned text for terminals, and as tables for Jupyter."""

import html
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

_WIDTH = 88


@dataclass(frozen=True)
class Table:
    title: str
    rows: Sequence[Sequence[object]]
    header: Sequence[str] = ()
    notes: Sequence[str] = ()

    def text(self) -> str:
        cells = [list(self.header)] * bool(self.header) + [
            list(map(cell, row)) for row in self.rows
        ]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines = ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
        notes = [textwrap.fill(note, _WIDTH, break_on_hyphens=False) for note in self.notes]
        return "\n\n".join(filter(None, [self.title, "\n".join(lines), "\n".join(notes)]))

    def html(self) -> str:
        def row(tag: str, values: Sequence[object]) -> str:
            cells = (html.escape(cell(value)) for value in values)
            return (
                "<tr>"
                + "".join(
                    f'<{tag} style="text-align:left;padding:0 0.6em">{c}</{tag}>' for c in cells
                )
                + "</tr>"
            )

        rows = [row("th", self.header)] * bool(self.header) + [row("td", r) for r in self.rows]
        notes = "".join(f"<p>{html.escape(note)}</p>" for note in self.notes)
        return f"<p><b>{html.escape(self.title)}</b></p><table>{''.join(rows)}</table>{notes}"


class Tabulated:
    """Gives a result its printed forms from one table."""

    def _table(self) -> Table:
        raise NotImplementedError

    def __str__(self) -> str:
        return self._table().text()

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        return self._table().html()


def cell(value: object, digits: int = 6) -> str:
    if isinstance(value, np.ndarray):
        formatter: Any = {"all": lambda item: cell(np.asarray(item).item(), digits)}
        text = np.array2string(value, formatter=formatter, threshold=12, max_line_width=10**6)
        return text.replace("\n", "")
    if isinstance(value, float):
        return f"{value:.{digits}g}"
    return "" if value is None else str(value)


def setting(**values: object) -> str:
    """Arguments as a reader would list them, leaving out those that are None."""
    return ", ".join(
        f"{name} = {cell(value)}" for name, value in values.items() if value is not None
    )
