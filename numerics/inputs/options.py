"""The estimators by name, and the options that each one takes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from batchrisk.numerics.formulas.points import Points
from batchrisk.numerics.inputs.checks import checked, require_callable
from batchrisk.numerics.inputs.names import match_name

BMN_FAMILY = ("bmn", "sbmn", "tuned-bmn")

OPTIONS = {
    "min-norm": (),
    **dict.fromkeys(BMN_FAMILY, ("b", "levels")),
    "ridge": ("b", "penalty"),
    "averaging": ("b", "workers"),
    "subsampled": ("b",),
}
ESTIMATORS = tuple(OPTIONS)


@dataclass(frozen=True)
class Choice:
    """An estimator and its checked options. One that is left out of `values` is to be the best."""

    name: str
    values: Points
    levels: tuple[float, ...] = ()
    function: Callable[..., object] | None = None


def choose_or_wrap(estimator: object, **options: Any) -> Choice:
    """`choose`, where the estimator may also be a user's `function(X, y, b, xi)`."""
    if not callable(estimator):
        return choose(estimator, **options)
    if unused := [name for name, value in options.items() if name != "b" and value is not None]:
        raise ValueError(f"your own estimator does not use {' or '.join(unused)}; it takes b")
    require_callable("fit", estimator, "X", "y", "b", "xi")
    name = f"{getattr(estimator, '__name__', 'your estimator')}()"
    return Choice(name, choose("bmn", b=options.get("b")).values, function=estimator)


def choose(
    estimator: object,
    *,
    b: object = None,
    levels: Sequence[float] | None = None,
    penalty: object = None,
    workers: object = None,
) -> Choice:
    name = match_name("estimator", estimator, ESTIMATORS)
    given = {"b": b, "levels": levels, "penalty": penalty, "workers": workers}
    given = {option: value for option, value in given.items() if value is not None}
    if name == "min-norm" and b is not None and np.all(checked("b", b, infinite=True) == 1):
        del given["b"]  # The default, spelled out.
    if unused := [option for option in given if option not in OPTIONS[name]]:
        takes = " and ".join(OPTIONS[name]) or "no options"
        raise ValueError(f"{name} does not use {' or '.join(unused)}; it takes {takes}")
    if "b" in given and (other := {"levels", "workers"} & given.keys()):
        raise ValueError(f"give b or {other.pop()}, not both")
    if name == "averaging" and not given:
        raise ValueError("averaging needs workers (a number, or 'best') or b")

    values: Points = {}
    sizes: tuple[float, ...] = ()
    if levels is not None:
        array = checked("levels", levels, like="b", infinite=True)
        if array.ndim != 1 or not array.size:
            raise ValueError(f"levels must list one batch size for each level, not {levels!r}")
        sizes = tuple(array.tolist())
        values["b"] = np.asarray(np.prod(array))
    elif b is not None:
        values["b"] = checked("b", b, infinite=True)
    elif name not in ("averaging", "subsampled"):
        values["b"] = np.asarray(1.0)
    if penalty is not None:
        values["penalty"] = checked("penalty", penalty)
    if workers is not None and not (isinstance(workers, str) and workers == "best"):
        values["workers"] = checked("workers", workers)
    return Choice(name, values, sizes)
