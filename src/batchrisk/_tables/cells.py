"""The one reader of tables: a file as rows of cells, and cells as numbers."""

import csv
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from batchrisk.numerics.formulas.compiled import Floats

# In order of preference: beside semicolons or tabs, a comma is a decimal mark.
_SEPARATORS = ";\t,| :"
_LINES_INSPECTED = 20
_NUMBER = r"[+-]?(?:[0-9]+(?:{0}[0-9]*)?|{0}[0-9]+)(?:[eE][+-]?[0-9]+)?"
# Such as #N/A and #DIV/0!. Taken for comments, they would drop a row without a word.
SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])")

# The cells of each row that holds anything, by its number in the file.
Rows = dict[int, list[str]]


@dataclass(frozen=True)
class Dialect:
    """What the options say of the file. With None, the file itself decides."""

    sep: str | None = None
    decimal: str | None = None
    encoding: str = "utf-8"
    skip_rows: int = 0
    comments: bool = False


def read_rows(path: Path, dialect: Dialect) -> tuple[Rows, str]:
    """The rows, and the separator that split them."""
    lines = path.read_text(encoding=dialect.encoding).removeprefix("\ufeff").split("\n")
    # Emptied, not cut, so that the rows keep their numbers.
    lines = [
        "" if at < dialect.skip_rows or (dialect.comments and _is_comment(line)) else line
        for at, line in enumerate(lines)
    ]
    separator = dialect.sep or _separator(lines)
    trimmed = (line.strip(" ") + "\n" for line in lines)
    reader = csv.reader(trimmed, delimiter=separator, skipinitialspace=True, strict=True)
    rows = {at: [cell.strip() for cell in row] for at, row in enumerate(reader, 1)}
    rows = {at: row for at, row in rows.items() if any(row)}
    # A separator at the end of each line adds no column.
    width = max((np.flatnonzero(list(map(bool, row)))[-1] + 1 for row in rows.values()), default=0)
    return {at: row[:width] for at, row in rows.items()}, separator


def numbers(rows: Iterable[Sequence[str]], decimal: str = ".") -> Floats:
    """NaN wherever a cell is not exactly a number."""
    is_number = re.compile(_NUMBER.format(re.escape(decimal))).fullmatch
    return np.array(
        [
            [float(cell.replace(decimal, ".")) if is_number(cell) else np.nan for cell in row]
            for row in rows
        ]
    )


def _is_comment(line: str) -> bool:
    return line.startswith("#") and not SPREADSHEET_ERROR.match(line)


def _separator(lines: Sequence[str]) -> str:
    """The mark that splits most of the first lines."""
    filled = [line.strip(" ") for line in lines if line.strip()][:_LINES_INSPECTED]
    unquoted = [re.sub('"[^"]*"', "", line) for line in filled]
    return max(_SEPARATORS, key=lambda mark: sum(mark in line for line in unquoted))
