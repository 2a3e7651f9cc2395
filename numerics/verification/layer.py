"""One table of `batchrisk verify`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Layer:
    """Each check is a row of named values, with `ok` among them. `columns` are those printed."""

    title: str
    columns: tuple[str, ...]
    checks: list[dict[str, object]]
    note: str
