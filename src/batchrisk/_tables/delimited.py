"""Tables with a header, in which each cell of a column that is used must be exactly a number."""

import csv
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from batchrisk._tables.cells import Dialect, Rows, numbers, read_rows
from batchrisk._tables.columns import Dataset, split_columns

_GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}\.[0-9]{3}")
_LAYOUT_ADVICE = (
    "; if lines come before the header give --skip-rows, and for another separator give --sep"
)


def read_delimited(path: Path, target: str, ignore: Sequence[str], dialect: Dialect) -> Dataset:
    rows, separator = _rows(path, dialect)
    header = min(rows)
    names = rows.pop(header)
    advice = f" (row {header} was read as the header){_LAYOUT_ADVICE}"
    for line, row in rows.items():
        if len(row) > len(names):
            raise ValueError(f"line {line} has {len(row)} cells, for {len(names)} names{advice}")
        row += [""] * (len(names) - len(row))
    features, label = split_columns(names, target, ignore, advice)
    if not rows:
        raise ValueError(f"there are no rows below the header in row {header}")
    names = [names[at] for at in (*features, label)]
    rows = {line: [row[at] for at in (*features, label)] for line, row in rows.items()}
    decimal = dialect.decimal or (_mark_among_semicolons(rows, names) if separator == ";" else ".")
    values = numbers(rows.values(), decimal)
    if not np.isfinite(values).all():
        raise ValueError(_fault(rows, names, np.argwhere(~np.isfinite(values)).tolist(), decimal))
    return Dataset(tuple(names[:-1]), names[-1], values[:, :-1].copy(), values[:, -1].copy())


def _rows(path: Path, dialect: Dialect) -> tuple[Rows, str]:
    try:
        rows, separator = read_rows(path, dialect)
    except LookupError:
        raise ValueError(f"--encoding {dialect.encoding!r} is not a known text encoding") from None
    except UnicodeError as error:
        raise ValueError(
            f"this is not {dialect.encoding} text ({error}); save it as CSV, "
            "or name its encoding with --encoding, such as cp1252 or utf-16"
        ) from None
    except csv.Error as error:
        raise ValueError(f"the quotes do not pair up ({error}){_LAYOUT_ADVICE}") from None
    if not rows:
        raise ValueError(f"there are no rows{' after --skip-rows' if dialect.skip_rows else ''}")
    return rows, separator


def _mark_among_semicolons(rows: Rows, names: Sequence[str]) -> str:
    """A comma if there is one. Where commas are decimal, though, a point may group thousands."""
    if any("," in cell for row in rows.values() for cell in row):
        return ","
    dotted = [(line, at) for line, row in rows.items() for at, c in enumerate(row) if "." in c]
    if dotted and all(_GROUPED.fullmatch(rows[line][at]) for line, at in dotted):
        line, at = dotted[0]
        raise ValueError(
            f"row {line}, column {names[at]!r:.40} is {rows[line][at]!r}, which among semicolons "
            "may mean thousands: give --decimal '.' if it is a decimal point, or else save the "
            "file without thousands separators"
        )
    return "."


def _fault(rows: Rows, names: Sequence[str], faults: list[list[int]], decimal: str) -> str:
    """The first of the cells that are no number. The last name is the target's."""
    line, column = list(rows)[faults[0][0]], faults[0][1]
    cell, other = rows[line][column], "," if decimal == "." else "."
    if other in cell and np.isfinite(numbers([[cell]], other)).all():
        fault = (
            f"is {cell!r:.40}, but the decimal mark is {decimal!r}: give --decimal {other!r}, "
            "or save the file with one decimal mark and no thousands separators"
        )
    else:
        fault = (
            f"is {cell!r:.40}, not a finite number: correct it" if cell else "is empty: fill it in"
        ) + " or delete the row"
        if column < len(names) - 1:
            fault += f", or leave the column out with --ignore {names[column]!r:.40}"
    if len(faults) > 1:
        fault += f" ({len(faults)} cells are unusable in all)"
    return f"row {line}, column {names[column]!r:.40} {fault}"
