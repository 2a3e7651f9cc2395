"""Files that hold one vector or matrix, as NumPy, pandas and spreadsheets save them."""

import csv
import re
from pathlib import Path

import numpy as np

from batchrisk.numerics.formulas.compiled import Floats
from batchrisk.numerics.inputs.checks import as_floats

_BARE = "save the numbers alone, as with to_csv(header=False, index=False)"
# Such as #N/A and #DIV/0!. Taken for comments, they would drop a row without a word.
_SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])")


def read_array(path: Path, *, matrix: bool = False) -> Floats:
    """From an NPY file or text. Unless a `matrix` is wanted, one row or column is a vector."""
    try:
        if path.suffix.lower() == ".npy":
            values = as_floats("the array", np.load(path, allow_pickle=False), truth_values=True)
        else:
            values = _from_text(path.read_text(encoding="utf-8-sig"), matrix)
    except UnicodeError:
        raise ValueError(f"{path} is not UTF-8 text; save it as CSV UTF-8, or as .npy") from None
    except (ValueError, EOFError, csv.Error) as error:
        raise ValueError(f"{path}: {error}") from None
    return values.ravel() if 1 in values.shape and not matrix else values


def _from_text(text: str, matrix: bool) -> Floats:
    rows = _cells(text)
    if rows and all(map(_is_name, rows[min(rows)])):
        _require_no_index(min(rows), rows.pop(min(rows)))
    if not rows:
        raise ValueError("there are no numbers")
    first, cells = next(iter(rows.items()))
    _require_no_index(first, cells)
    # A vector may well start with 0. If that is a header, it is longer than the matrix allows.
    if (matrix or len(cells) > 1) and cells == [str(column) for column in range(len(cells))]:
        raise ValueError(
            f"line {first} counts from 0, as pandas's header does: {_BARE}; "
            "if it is data, write its first number as 0.0"
        )
    values = np.empty((len(rows), len(cells)))
    for at, (line, row) in enumerate(rows.items()):
        if len(row) != len(cells):
            raise ValueError(f"line {line} has {len(row)} cell(s); line {first} has {len(cells)}")
        values[at] = _numbers(line, row)
    return values


def _numbers(line: int, row: list[str]) -> list[float]:
    try:
        return [float(cell) for cell in row]
    except ValueError:
        wrong = next(cell for cell in row if not _is_number(cell))
        hint = "; use decimal points, and no thousands separators" * ("," in wrong)
        raise ValueError(f"line {line} has {wrong!r:.40}, which is not a number{hint}") from None


def _cells(text: str) -> dict[int, list[str]]:
    """By line number, without empty lines and NumPy's comments."""
    lines = {at: line for at, line in enumerate(text.split("\n"), 1) if not _is_comment(line)}
    separator = next((mark for mark in ";\t," if any(mark in line for line in lines.values())), " ")
    rows = {
        at: [cell.strip() for cell in row]
        for at, line in lines.items()
        for row in csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True)
    }
    rows = {at: row for at, row in rows.items() if any(row)}
    # A separator at the end of each line adds no column.
    trailing = not any(row[-1] for row in rows.values())
    return {at: row[:-1] if trailing else row for at, row in rows.items()}


def _require_no_index(line: int, cells: list[str]) -> None:
    if not cells[0]:
        raise ValueError(f"line {line} starts with an empty cell, as above pandas's index: {_BARE}")


def _is_comment(line: str) -> bool:
    return line.startswith("#") and not _SPREADSHEET_ERROR.match(line)


def _is_name(cell: str) -> bool:
    spoilt = re.fullmatch(r"(?i)n/?a|null|none|.*\d,\d.*", cell) or _SPREADSHEET_ERROR.match(cell)
    return not _is_number(cell) and not spoilt


def _is_number(cell: str) -> bool:
    try:
        float(cell)
    except ValueError:
        return False
    return True
