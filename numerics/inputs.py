"""Users' arguments, checked, with numbers as float arrays."""

import inspect
import numbers
import operator
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from batchrisk.numerics.compiled import Floats
from batchrisk.numerics.points import Points, evaluate
from batchrisk.theory.parameters import PARAMETERS

NOISE_ARGUMENTS = ("snr", "snr_db", "xi")

RELATIONS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}


def as_floats(name: str, value: object, *, truth_values: bool = False) -> Floats:
    """Numbers as float64. Text and complex numbers are refused, and by default True and False."""
    try:
        array = np.asarray(value)
        if array.dtype.kind in "iuf" + "b" * truth_values or all(map(_is_number, array.flat)):
            return array.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError):
        pass
    raise ValueError(f"{name} must be a real number or an array of them, not {value!r:.80}")


def _is_number(value: object) -> bool:
    plain = isinstance(value, str | bytes | bool | np.generic | complex)
    return isinstance(value, np.integer | np.floating) or (
        not plain and hasattr(value, "__float__")
    )


def checked(name: str, value: object, *, like: str = "", infinite: bool = False) -> Floats:
    """The value, within the range of the parameter `like` (by default, of its own name)."""
    parameter = PARAMETERS[like or name]
    values = as_floats(name, value)
    valid = ~np.isnan(values) if infinite else np.isfinite(values)
    for relation, limit in parameter.bounds:
        valid &= RELATIONS[relation](values, limit)
    if parameter.whole:
        valid &= values == np.floor(values)
    if not valid.all():
        kind = "whole" if parameter.whole else "real" if infinite else "finite"
        allowed = parameter.range_text(name)
        raise ValueError(
            f"{name} = {values[~valid].flat[0]:.15g} is out of range: "
            f"it must be a {kind} number" + f" with {allowed}" * bool(allowed)
        )
    return values


def one_number(name: str, value: object, *, like: str = "", infinite: bool = False) -> float:
    """`checked`, for an argument that takes no array."""
    values = checked(name, value, like=like, infinite=infinite)
    if values.ndim:
        raise ValueError(f"{name} must be one number, not an array of shape {values.shape}")
    return float(values)


def whole_number(name: str, value: object, *, at_least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or value < at_least:
        raise ValueError(
            f"{name} = {value!r:.80} is out of range: it must be a whole number >= {at_least}"
        )
    return int(value)


def require_flags(**flags: object) -> None:
    for name, flag in flags.items():
        if not isinstance(flag, bool | np.bool_):
            raise ValueError(f"{name} must be True or False, not {flag!r:.80}")


def require_callable(name: str, function: Any, *arguments: str) -> str:
    """The call as text, once it is clear that the function takes these arguments."""
    call = f"{name}({', '.join(arguments)})"
    try:
        inspect.signature(function).bind(*arguments)
    except TypeError:
        raise ValueError(f"{name} must be callable as {call}") from None
    except ValueError:
        pass  # Built-in functions and NumPy's need not have a signature to look at.
    return call


def the_noise_argument(given: Mapping[str, object]) -> tuple[str, object]:
    named = [name for name in NOISE_ARGUMENTS if given.get(name) is not None]
    if len(named) != 1:
        got = " and ".join(named) or "none"
        raise ValueError(f"give the noise as exactly one of snr, snr_db and xi (got {got})")
    return named[0], given[named[0]]


def noise_level(snr: object = None, snr_db: object = None, xi: object = None) -> Points:
    """`snr`, `xi` and `one_minus_xi`, each to full precision, from whichever was given."""
    name, value = the_noise_argument({"snr": snr, "snr_db": snr_db, "xi": xi})
    if name == "xi":
        share = checked("xi", value)
        with np.errstate(divide="ignore"):
            return {"snr": share / (1 - share), "xi": share, "one_minus_xi": 1 - share}
    ratio = checked("snr", value, infinite=True) if name == "snr" else _from_decibels(value)
    points = {"snr": ratio.ravel()}
    return {
        "snr": ratio,
        "xi": evaluate("wiener_coefficient", points).reshape(ratio.shape),
        "one_minus_xi": evaluate("noise_share", points).reshape(ratio.shape),
    }


def _from_decibels(value: object) -> Floats:
    decibels = as_floats("snr_db", value)
    valid = (np.abs(decibels) <= 3000) | (decibels == np.inf)
    if not valid.all():
        raise ValueError(
            f"snr_db = {decibels[~valid].flat[0]:.15g} is out of range: "
            "it must be between -3000 and 3000, or inf"
        )
    return np.asarray(10 ** (decibels / 10))


def size(gamma: object, n: object, p: object) -> Points:
    """`gamma` alone for the limit, or `n`, `p` and their ratio."""
    if n is None and p is None and gamma is not None:
        return {"gamma": checked("gamma", gamma)}
    if n is None or (p is None) == (gamma is None):
        raise ValueError("give the size as gamma alone, or as n with exactly one of p and gamma")
    rows = checked("n", n)
    if p is None:
        shape, both = flatten({"n": rows, "gamma": checked("gamma", gamma)})
        with np.errstate(over="ignore"):
            rounded = np.rint(both["gamma"] * both["n"]).reshape(shape)
        columns = checked("round(gamma*n)", rounded, like="p")
    else:
        columns = checked("p", p)
    shape, both = flatten({"n": rows, "p": columns})
    return {"n": rows, "p": columns, "gamma": (both["p"] / both["n"]).reshape(shape)}


def flatten(arrays: Mapping[str, ArrayLike]) -> tuple[tuple[int, ...], Points]:
    """The common shape, and every argument broadcast to it and flattened."""
    try:
        shape = np.broadcast_shapes(*map(np.shape, arrays.values()))
    except ValueError:
        shapes = ", ".join(
            f"{name} {np.shape(array)}"
            for name, array in arrays.items()
            if np.ndim(array) and name not in ("xi", "one_minus_xi")
        )
        raise ValueError(f"the arguments' shapes do not broadcast: {shapes}") from None
    return shape, {name: np.broadcast_to(array, shape).ravel() for name, array in arrays.items()}


def restore(values: NDArray[Any], shape: tuple[int, ...]) -> Any:
    """Flat results in the caller's shape: a Python value for scalar arguments."""
    return values.reshape(shape) if shape else values.item()


def restore_count(values: Floats, shape: tuple[int, ...]) -> Any:
    """Like `restore`, with an int for a scalar that is whole."""
    value = restore(values, shape)
    return value if shape else int_if_whole(value)


def int_if_whole(value: float) -> float:
    return int(value) if float(value).is_integer() else value
