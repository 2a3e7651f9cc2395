"""Single numbers put through generated formulas."""

import numpy as np

from batchrisk.numerics.points import evaluate, require


def value_of(formula: str, **arguments: float) -> float:
    point = {name: np.array([value], dtype=np.float64) for name, value in arguments.items()}
    require(formula, point)
    return float(evaluate(formula, point).item())
