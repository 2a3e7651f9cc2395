"""The sizes of the linear systems that a tree in numbers solves, found without fitting it."""

from collections import Counter
from dataclasses import dataclass, replace

from batchrisk.numerics.estimators import stages
from batchrisk.numerics.estimators.batches import share_of, size_counts
from batchrisk.numerics.estimators.stages import PAPERS_WEIGHTS, Estimator
from batchrisk.numerics.estimators.trees import number, total_scale

MAX_FITS = 1_000_000


@dataclass(frozen=True)
class Solve:
    """One kind of system, which is solved `times` over. `what` names its rows for a reader.

    It is `fragile` if its error blows up where it is square: it has no penalty, its targets are
    `noisy`, and its solution reaches the estimate.
    """

    rows: int
    columns: int
    noisy: bool
    what: str = "the number of rows"
    fragile: bool = False
    times: float = 1


def solves(tree: Estimator, rows: int, columns: int, noisy: bool = True) -> list[Solve]:
    """Each solver's system, followed by those of its batches."""
    return _solves(tree, Solve(rows, columns, noisy))


def has_no_finite_mean(tree: Estimator, rows: int, columns: int, noisy: bool) -> bool:
    """Whether a fragile system is square, or within one row of it."""
    fragile = (solve for solve in solves(tree, rows, columns, noisy) if solve.fragile)
    return columns > 1 and any(abs(solve.rows - solve.columns) <= 1 for solve in fragile)


def require_fittable(tree: Estimator, rows: int, columns: int) -> None:
    """Refuse, before any work, a part without rows and an endless number of fits."""
    if (fits := sum(solve.times for solve in solves(tree, rows, columns))) > MAX_FITS:
        raise ValueError(
            f"this takes {fits:.3g} fits on each data set, and the limit is {MAX_FITS:,}: "
            "give fewer members or parts"
        )


def _solves(tree: Estimator, start: Solve) -> list[Solve]:
    here, in_batches = start, []
    for stage in tree.rows:
        match stage:
            case stages.Batches(b, weights):
                counts = size_counts(here.rows, number(b))
                if weights == PAPERS_WEIGHTS:
                    in_batches += _batch_solves(here, [size for size in counts if size > 1])
                if max(counts) > 1:
                    here = replace(here, rows=sum(counts.values()), what="the number of summaries")
            case stages.Subsample(share) | stages.Select(share):
                here = replace(here, rows=share_of(here.rows, number(share)))
            case stages.Features(share):
                columns = share_of(here.columns, number(share))
                here = replace(here, columns=columns, noisy=here.noisy or columns < here.columns)
            case stages.Relabel():
                here = replace(here, noisy=True)
    found = _core_solves(tree.core, here)
    # Least squares on more summaries than features is not thrown by a few wild ones.
    if any(solve.fragile and solve.rows <= solve.columns + 1 for solve in found):
        found += in_batches
    return found if total_scale(tree) else [replace(solve, fragile=False) for solve in found]


def _core_solves(core: stages.Stage, here: Solve) -> list[Solve]:
    match core:
        case stages.MinNorm() | stages.Ridge(0):
            return [replace(here, fragile=here.noisy)]
        case stages.BatchAverage(b):
            return _batch_solves(here, list(size_counts(here.rows, number(b))))
        case stages.Average(member, parts) | stages.Chain(member, parts):
            small, extra = divmod(here.rows, int(parts))
            if not small:
                raise ValueError(
                    f"{core.word} would have an empty part: parts = {int(parts)}, "
                    f"and {here.rows} rows reach it"
                )
            sizes = +Counter({small: int(parts) - extra, small + 1: extra})
            each = (_on_rows(here, size, times) for size, times in sizes.items())
            return [solve for part in each for solve in _solves(member, part)]
        case stages.Bag(member, members, share):
            return _solves(member, _on_rows(here, share_of(here.rows, number(share)), members))
        case stages.Distil(teacher, student, share):
            if (taught := share_of(here.rows, number(share))) == here.rows:
                raise ValueError(
                    f"distil would leave its student an empty part: share = {float(share):g}, "
                    f"and {here.rows} rows reach it"
                )
            rest = replace(_on_rows(here, here.rows - taught), noisy=False)
            return _solves(teacher, _on_rows(here, taught)) + _solves(student, rest)
        case stages.Sum(terms):
            return [solve for term in terms for solve in _solves(term, here)]
    return [here]


def _on_rows(here: Solve, rows: int, times: stages.Argument = 1) -> Solve:
    return replace(here, rows=rows, what="a part's size", times=here.times * float(times))


def _batch_solves(here: Solve, sizes: list[int]) -> list[Solve]:
    """Batches are solved together, so they do not count as fits."""
    return [
        Solve(size, here.columns, here.noisy, "a batch's size", here.noisy, 0) for size in sizes
    ]
