"""The reader that fits a tree to data. The tree is in numbers, and its shapes are functions."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from batchrisk.numerics.estimators import stages
from batchrisk.numerics.estimators.batches import batch_edges, part_edges, share_of
from batchrisk.numerics.estimators.least_squares import EPS, least_squares, truncated_svd
from batchrisk.numerics.estimators.stages import Estimator, Shape
from batchrisk.numerics.estimators.summaries import WEIGHT_RULES, own_solutions, summarise
from batchrisk.numerics.estimators.trees import number, total_scale
from batchrisk.numerics.formulas.compiled import Floats

_first_generator = partial(np.random.default_rng, 0)


@dataclass(frozen=True)
class Fitter:
    """`eps` is the precision in which X was recorded. Features and bags are drawn by the
    `generator`, which is made only for a tree that has any.
    """

    eps: float = EPS
    generator: Callable[[], np.random.Generator] = _first_generator

    @cached_property
    def _rng(self) -> np.random.Generator:
        return self.generator()

    def fit(self, tree: Estimator, X: Floats, y: Floats) -> Floats:
        coefficients = np.zeros(X.shape[1])
        X, y, columns = self.rows(tree, X, y)
        coefficients[columns] = self._solve(tree.core, X, y)
        return total_scale(tree) * coefficients

    def rows(
        self, tree: Estimator, X: Floats, y: Floats
    ) -> tuple[Floats, Floats, NDArray[np.intp]]:
        """The rows and targets that reach the tree's core, and which columns they still have."""
        columns = np.arange(X.shape[1])
        for stage in tree.rows:
            match stage:
                case stages.Batches(b, _, False):
                    X = own_solutions(X, y, batch_edges(len(y), number(b)), self.eps)
                    y = np.vecdot(X, X)
                case stages.Batches(b, str(name)):
                    X, y = summarise(X, y, number(b), self.eps, WEIGHT_RULES[name])
                case stages.Batches(b, f):
                    X, y = summarise(X, y, number(b), self.eps, _of_standardised(f, y))
                case stages.Subsample(share):
                    count = share_of(len(y), number(share))
                    X, y = X[:count], y[:count]
                case stages.Select(share):
                    by_size = np.argsort(-np.abs(y), kind="stable")
                    kept = np.sort(by_size[: share_of(len(y), number(share))])
                    X, y = X[kept], y[kept]
                case stages.Relabel(f):
                    y = _root_mean_square(y) * _of_standardised(f, y)(y) if y.any() else y
                case stages.Features(share):
                    kept = self._subset(len(columns), share)
                    X, columns = X[:, kept], columns[kept]
                case _:
                    raise NotImplementedError(f"{stage} has no fit")
        return X, y, columns

    def _solve(self, core: stages.Stage, X: Floats, y: Floats) -> Floats:
        total = np.zeros(X.shape[1])
        match core:
            case stages.MinNorm(penalty=penalty) | stages.Ridge(penalty):
                return least_squares(X, y, float(penalty), self.eps)
            case stages.Spectral(h) if callable(h):
                left, singular, right = truncated_svd(X, self.eps)
                kept = singular[singular > 0]
                filtered = h(kept**2 / len(y)) * kept * (y @ left[:, : len(kept)]) / len(y)
                return np.asarray(filtered @ right[: len(kept)])
            case stages.BatchAverage(b):
                edges = batch_edges(len(y), number(b))
                return np.asarray(own_solutions(X, y, edges, self.eps).mean(axis=0))
            case stages.Average(member, parts):
                for start, stop in pairwise(part_edges(len(y), int(parts))):
                    total += self.fit(member, X[start:stop], y[start:stop]) / int(parts)
            case stages.Bag(member, members, share):
                for _ in range(int(members)):
                    rows = self._subset(len(y), share)
                    total += self.fit(member, X[rows], y[rows]) / int(members)
            case stages.Chain(member, parts):
                for start, stop in pairwise(part_edges(len(y), int(parts))):
                    total += self.fit(member, X[start:stop], y[start:stop] - X[start:stop] @ total)
            case stages.Distil(teacher, student, share):
                taught = share_of(len(y), number(share))
                labels = X[taught:] @ self.fit(teacher, X[:taught], y[:taught])
                return self.fit(student, X[taught:], labels)
            case stages.Sum(terms):
                for term in terms:
                    total += self.fit(term, X, y)
            case _:
                raise NotImplementedError(f"{core} has no fit")
        return total

    def _subset(self, count: int, share: stages.Argument) -> NDArray[np.intp]:
        return np.sort(self._rng.permutation(count)[: share_of(count, number(share))])


def _root_mean_square(y: Floats) -> float:
    return float(np.hypot.reduce(y, initial=0)) / math.sqrt(len(y))


def _of_standardised(f: Shape, y: Floats) -> Callable[[Floats], Floats]:
    """f of targets divided by the root mean square of all of them, which is 0 if they all are."""
    assert callable(f), f"{f} is not a function yet"
    size = _root_mean_square(y) or 1.0
    return lambda targets: f(targets / size)
