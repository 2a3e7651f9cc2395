"""What commands print and write."""

import dataclasses
import json
import math
from pathlib import Path
from typing import Any

import click


def show(result: object, as_json: bool) -> None:
    click.echo(json.dumps(_plain(result), allow_nan=False) if as_json else str(result))


def write(text: str, output: Path | None) -> None:
    text = text.rstrip("\n")
    if output is None:
        click.echo(text)
    else:
        output.write_text(text + "\n", encoding="utf-8")
        click.echo(f"Wrote {output}", err=True)


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        names = (field.name for field in dataclasses.fields(value))
        return {name: _plain(getattr(value, name)) for name in names if not name.startswith("_")}
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return str(value) if isinstance(value, float) and math.isinf(value) else value
