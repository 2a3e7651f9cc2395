"""Single numbers: checked on the way in, and put through generated formulas."""

import numpy as np

from batchrisk.numerics.inputs import checked
from batchrisk.numerics.points import evaluate, require


def one_number(name: str, value: object, *, like: str = "") -> float:
    """The value, within the range of the parameter `like` (by default, of its own name)."""
    values = checked(name, value, like=like)
    if values.ndim:
        raise ValueError(f"{name} must be one number, not an array of shape {values.shape}")
    return float(values)


def value_of(formula: str, **arguments: float) -> float:
    point = {name: np.array([value], dtype=np.float64) for name, value in arguments.items()}
    require(formula, point)
    return float(evaluate(formula, point).item())
