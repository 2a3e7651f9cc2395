"""The sizes of the linear systems that a tree solves without a penalty, where risks can blow up."""

from dataclasses import dataclass

from batchrisk.numerics.estimators.batches import share_of, size_counts
from batchrisk.numerics.estimators.fit import total_scale
from batchrisk.numerics.estimators.stages import (
    BatchAverage,
    Batches,
    Estimator,
    MinNorm,
    Ridge,
    Subsample,
    number,
)


@dataclass(frozen=True)
class Solve:
    """`what` names the count of rows for a reader."""

    what: str
    rows: int
    columns: int


def unpenalised_solves(tree: Estimator, rows: int, columns: int) -> list[Solve]:
    """Those whose noise reaches the estimate, the last one first. The tree is in numbers."""
    if total_scale(tree) == 0:
        return []
    what = "the number of rows"
    in_batches: list[Solve] = []
    for stage in tree.rows:
        match stage:
            case Batches(b, weights):
                counts = size_counts(rows, number(b))
                if max(counts) > 1:
                    what, rows = "the number of summaries", sum(counts.values())
                if weights == "min-norm":
                    if min(counts) > columns + 1:  # Least squares again, as in the last step.
                        in_batches = []
                    in_batches += [Solve("a batch's size", s, columns) for s in counts if s > 1]
            case Subsample(share):
                rows = share_of(rows, number(share))
    match tree.core:
        case BatchAverage(b):
            return [Solve("a batch's size", size, columns) for size in size_counts(rows, number(b))]
        case MinNorm() | Ridge(0):
            # Least squares on more summaries than features is not thrown by a few wild ones.
            return [Solve(what, rows, columns), *(in_batches if rows <= columns + 1 else [])]
    return []
