"""The values of a tree's arguments."""

import numpy as np

from batchrisk.numerics.estimators.stages import Argument, Estimator, with_arguments
from batchrisk.numerics.formulas.compiled import Floats
from batchrisk.numerics.formulas.points import Points, count


def argument_values(argument: Argument, points: Points) -> Floats:
    if isinstance(argument, str):
        return points[argument]
    return np.full(count(points), float(argument))


def in_numbers(tree: Estimator, point: Points) -> Estimator:
    """The tree at one point. Any "best" has been settled."""
    return with_arguments(
        tree, lambda it: argument_values(it, point).item() if isinstance(it, str) else it
    )
