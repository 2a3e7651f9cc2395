"""Every estimator as one pipeline: keep rows, summarise, solve, scale."""

from dataclasses import dataclass

from batchrisk.numerics.estimators.batches import BatchSize, batch_edges
from batchrisk.numerics.estimators.least_squares import EPS, least_squares
from batchrisk.numerics.estimators.summaries import WEIGHT_RULES, own_solutions, summarise
from batchrisk.numerics.formulas.compiled import Floats


@dataclass(frozen=True)
class Fit:
    """An estimator with every setting as a number. The defaults give min-norm.

    `levels` has one batch size for each round of summaries. With `averaged`, its one size gives
    the batches whose own solutions are averaged instead.
    """

    levels: tuple[BatchSize, ...] = ()
    weights: str = "min-norm"
    averaged: bool = False
    rows: int | None = None
    penalty: float = 0.0
    scale: float = 1.0

    def __call__(self, X: Floats, y: Floats, eps: float = EPS) -> Floats:
        if self.averaged:
            return self.scale * own_solutions(X, y, batch_edges(len(y), self.levels[0]), eps).mean(
                0
            )
        return self.scale * least_squares(*self.design(X, y, eps), self.penalty, eps)

    def design(self, X: Floats, y: Floats, eps: float = EPS) -> tuple[Floats, Floats]:
        """The rows and labels on which the last step is solved."""
        X, y = X[: self.rows], y[: self.rows]
        for b in self.levels:
            X, y = summarise(X, y, b, eps, WEIGHT_RULES[self.weights])
        return X, y
