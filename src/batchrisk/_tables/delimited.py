"""CSV and TSV files. Pandas splits them into cells; each cell must then be exactly a number."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from batchrisk._tables.columns import Dataset, split_columns
from batchrisk.numerics.formulas.compiled import Floats

_NUMBER = r"[+-]?(?:[0-9]+(?:{0}[0-9]*)?|{0}[0-9]+)(?:[eE][+-]?[0-9]+)?"
_GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}\.[0-9]{3}")
_LAYOUT_ADVICE = (
    "; if lines come before the header give --skip-rows, and for another separator give --sep"
)


@dataclass(frozen=True)
class Dialect:
    """What the options say of the file. None leaves it to pandas, or to the semicolon rule."""

    sep: str | None = None
    decimal: str | None = None
    encoding: str = "utf-8"
    skip_rows: int = 0


def read_delimited(path: Path, target: str, ignore: Sequence[str], dialect: Dialect) -> Dataset:
    cells, semicolons = _cells(_text(path, dialect.encoding), dialect)
    names, body = cells.iloc[0].tolist(), cells.iloc[1:]
    # A separator at the end of each line makes a column with nothing in it, not even a name.
    names = names[: np.flatnonzero((cells != "").any())[-1] + 1]
    advice = f" (row {cells.index[0]} was read as the header){_LAYOUT_ADVICE}"
    features, label = split_columns(names, target, ignore, advice)
    if body.empty:
        raise ValueError(f"there are no rows below the header in row {cells.index[0]}")
    used = body.iloc[:, sorted([*features, label])]
    decimal = dialect.decimal or (_mark_among_semicolons(used, names) if semicolons else ".")
    values = _numbers(used, names, label, decimal)
    at = list(used.columns).index(label)
    X = np.delete(values, at, axis=1)
    return Dataset(tuple(names[at] for at in features), names[label], X, values[:, at].copy())


def _text(path: Path, encoding: str) -> str:
    try:
        return path.read_text(encoding=encoding).removeprefix("\ufeff")
    except LookupError:
        raise ValueError(f"--encoding {encoding!r} is not a known text encoding") from None
    except UnicodeError as error:
        raise ValueError(
            f"this is not {encoding} text ({error}); save it as CSV, "
            "or name its encoding with --encoding, such as cp1252 or utf-16"
        ) from None


def _cells(text: str, dialect: Dialect) -> tuple[Any, bool]:
    """The rows that hold anything, as text and numbered from 1; and whether semicolons split."""
    lines = enumerate(text.split("\n"))
    header = next((at for at, line in lines if at >= dialect.skip_rows and line.strip()), None)
    if header is None:
        raise ValueError("there are no rows" + " after --skip-rows" * bool(dialect.skip_rows))
    # Emptied, not cut, so that pandas's line numbers stay those of the file.
    text = "\n" * header + text.split("\n", header)[-1]

    def read(sep: str | None, rows: int | None = None) -> Any:
        return pd.read_csv(
            io.StringIO(text),
            sep=sep,
            engine="python",
            header=None,
            skiprows=header,
            nrows=rows,
            dtype=object,
            keep_default_na=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )

    try:
        cells = read(dialect.sep)
    except (pd.errors.ParserError, csv.Error) as error:
        raise ValueError(
            f"the rows do not fit the header in row {header + 1} ({error}){_LAYOUT_ADVICE}"
        ) from None
    semicolons = dialect.sep in (None, ";") and _same_header(cells, lambda: read(";", rows=1))
    cells = cells.fillna("").map(str.strip).set_axis(cells.index + header + 1)
    cells = cells[(cells != "").any(axis=1)]
    if cells.empty:
        raise ValueError("every cell is empty")
    return cells, semicolons


def _same_header(cells: Any, other: Callable[[], Any]) -> bool:
    """Pandas does not say which separator it found, but a header shows whether it was this one."""
    try:
        return bool(other().iloc[0].tolist() == cells.iloc[0].tolist())
    except (pd.errors.ParserError, csv.Error):
        return False


def _mark_among_semicolons(cells: Any, names: Sequence[str]) -> str:
    """A comma if there is one. Where commas are decimal, though, a point may group thousands."""
    text = cells.to_numpy()
    if any("," in cell for cell in text.flat):
        return ","
    dotted = [at for at, cell in np.ndenumerate(text) if "." in cell]
    if dotted and all(_GROUPED.fullmatch(text[at]) for at in dotted):
        raise ValueError(
            f"{_place(cells, names, *dotted[0])} is {text[dotted[0]]!r}, which among semicolons "
            "may mean thousands: give --decimal '.' if it is a decimal point, or else save the "
            "file without thousands separators"
        )
    return "."


def _place(cells: Any, names: Sequence[str], row: int, column: int) -> str:
    return f"row {cells.index[row]}, column {names[cells.columns[column]]!r:.40}"


def _numbers(cells: Any, names: Sequence[str], target: int, decimal: str) -> Floats:
    is_number = re.compile(_NUMBER.format(re.escape(decimal))).fullmatch
    values = np.array(
        [
            [float(cell.replace(decimal, ".")) if is_number(cell) else np.nan for cell in row]
            for row in cells.to_numpy()
        ]
    )
    if not (faults := np.argwhere(~np.isfinite(values))).size:
        return values
    row, column = faults[0]
    cell, name = cells.iat[row, column], names[cells.columns[column]]
    other = "," if decimal == "." else "."
    if re.fullmatch(_NUMBER.format(re.escape(other)), cell) and other in cell:
        fault = (
            f"is {cell!r:.40}, but the decimal mark is {decimal!r}: give --decimal {other!r}, "
            "or save the file with one decimal mark and no thousands separators"
        )
    else:
        fault = (
            f"is {cell!r:.40}, not a finite number: correct it" if cell else "is empty: fill it in"
        ) + " or delete the row"
        if cells.columns[column] != target:
            fault += f", or leave the column out with --ignore {name!r:.40}"
    more = f" ({len(faults)} cells are unusable in all)" * (len(faults) > 1)
    raise ValueError(f"{_place(cells, names, row, column)} {fault}{more}")
