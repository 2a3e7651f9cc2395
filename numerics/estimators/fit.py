"""The reader that fits a tree to data. Every argument in the tree is a number by now."""

import math

from batchrisk.numerics.estimators.batches import batch_edges, share_of
from batchrisk.numerics.estimators.least_squares import EPS, least_squares
from batchrisk.numerics.estimators.stages import (
    BatchAverage,
    Batches,
    Estimator,
    MinNorm,
    Ridge,
    Subsample,
    number,
)
from batchrisk.numerics.estimators.summaries import WEIGHT_RULES, own_solutions, summarise
from batchrisk.numerics.formulas.compiled import Floats


def fit(tree: Estimator, X: Floats, y: Floats, eps: float = EPS) -> Floats:
    """The coefficients. `eps` is the precision in which X was recorded."""
    X, y = solved_rows(tree, X, y, eps)
    match tree.core:
        case MinNorm(penalty=penalty) | Ridge(penalty):
            coefficients = least_squares(X, y, float(penalty), eps)
        case BatchAverage(b):
            coefficients = own_solutions(X, y, batch_edges(len(y), number(b)), eps).mean(axis=0)
        case other:
            raise NotImplementedError(f"{other} has no fit")
    return total_scale(tree) * coefficients


def solved_rows(tree: Estimator, X: Floats, y: Floats, eps: float = EPS) -> tuple[Floats, Floats]:
    """The rows and targets that reach the tree's core."""
    for stage in tree.rows:
        match stage:
            case Batches(b, weights):
                X, y = summarise(X, y, number(b), eps, WEIGHT_RULES[weights])
            case Subsample(share):
                kept = share_of(len(y), number(share))
                X, y = X[:kept], y[:kept]
            case other:
                raise NotImplementedError(f"{other} has no fit")
    return X, y


def total_scale(tree: Estimator) -> float:
    return math.prod(float(scale.c) for scale in tree.scales)
