"""A sweep's CSV file: rows are added as they finish, and a later run resumes from them.

Each row ends with the format's version and a checksum of the whole sweep's settings, the row's
position and its cells. So a row from other settings, or one that was edited, is never taken.
"""

import csv
import hashlib
import io
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

FORMAT_VERSION = "1"


@dataclass(frozen=True)
class SweepFile:
    """`settings` is any text that differs between sweeps whose rows must not be mixed."""

    path: Path
    columns: tuple[str, ...]
    settings: str

    def resume(self, overwrite: bool) -> list[list[str]]:
        """The cells of the finished rows. The file is left ready for `append`."""
        rows = self._read() if self.path.exists() and not overwrite else []
        text = _lines([self._header, *(self._sealed(*row) for row in enumerate(rows))])
        if not self.path.parent.is_dir():
            raise ValueError(f"the folder {self.path.parent} does not exist")
        if not self.path.exists() or self.path.read_bytes() != text.encode():
            # Written beside the file and then moved, so that a kill here loses nothing.
            draft = self.path.with_name(f".{self.path.name}.{os.getpid()}")
            draft.write_text(text, encoding="utf-8", newline="")
            draft.replace(self.path)
        return rows

    def append(self, position: int, cells: Sequence[str]) -> None:
        with self.path.open("a", encoding="utf-8", newline="") as file:
            file.write(_lines([self._sealed(position, cells)]))

    @property
    def _header(self) -> list[str]:
        return [*self.columns, "format", "checksum"]

    def _sealed(self, position: int, cells: Sequence[str]) -> list[str]:
        digest = hashlib.sha256("\n".join([self.settings, str(position), *cells]).encode())
        # The letter keeps a spreadsheet from reading it as a number.
        return [*cells, FORMAT_VERSION, "c" + digest.hexdigest()[:11]]

    def _read(self) -> list[list[str]]:
        text = self.path.read_text(encoding="utf-8-sig", errors="replace")
        try:
            header, *rows = [row for row in csv.reader(io.StringIO(text)) if any(row)] or [
                self._header
            ]
        except csv.Error:
            header, rows = [], []
        if header != self._header:
            raise self._refusal("does not have a sweep's columns as batchrisk writes them")
        for position, row in enumerate(rows):
            if row == self._sealed(position, row[:-2]):
                continue
            if position == len(rows) - 1 and not text.endswith("\n") and _is_torn(row, header):
                return [row[:-2] for row in rows[:-1]]
            if len(row) == len(header) and row[-2].strip() != FORMAT_VERSION:
                raise self._refusal(
                    f"has format {row[-2]}, and this release reads {FORMAT_VERSION}"
                )
            raise self._refusal(
                f"has a row ({position + 1}) from other settings, or one that was edited"
            )
        return [row[:-2] for row in rows]

    def _refusal(self, reason: str) -> ValueError:
        return ValueError(
            f"{self.path} {reason}; choose another file, or replace it with overwrite (--overwrite)"
        )


def _is_torn(row: list[str], header: list[str]) -> bool:
    """Whether a kill could have cut this row short."""
    return len(row) < len(header) or len(row[-1]) < 12


def _lines(rows: Sequence[Sequence[str]]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(rows)
    return buffer.getvalue()
