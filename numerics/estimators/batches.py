"""Which rows belong to which batch."""

import math
from fractions import Fraction
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

BatchSize = Fraction | float


def exact_size(b: BatchSize, n: int) -> Fraction:
    """`b` as the decimal that it prints as: in floats, 33/1.1 falls below 30."""
    return Fraction(n) if b >= n else _as_printed(b)


def share_of(count: int, share: Fraction | float) -> int:
    """The nearest whole number to an exact decimal share, with halves up, and at least 1."""
    return max(1, math.floor(count * _as_printed(share) + Fraction(1, 2)))


def part_edges(count: int, parts: int) -> list[int]:
    """Consecutive parts, of which the first ones get the extra rows.

    >>> part_edges(8, 3)
    [0, 3, 6, 8]
    """
    small, extra = divmod(count, parts)
    return [part * small + min(part, extra) for part in range(parts + 1)]


def _as_printed(number: Fraction | float) -> Fraction:
    return number if isinstance(number, Fraction) else Fraction(repr(float(number)))


def batch_count(n: int, b: BatchSize) -> int:
    return (n - 1) // exact_size(b, n) + 1


def size_counts(n: int, b: BatchSize) -> dict[int, int]:
    """Rows in a batch -> how many batches have that many.

    >>> size_counts(10, 2.25)
    {2: 3, 3: 1, 1: 1}
    """
    size = exact_size(b, n)
    full = (n - 1) // size
    rows, small = math.ceil(full * size), math.floor(size)
    counts = {small: full * (small + 1) - rows, small + 1: rows - full * small}
    counts[n - rows] = counts.get(n - rows, 0) + 1
    return {rows: batches for rows, batches in counts.items() if batches}


@lru_cache(maxsize=16, typed=True)
def batch_edges(n: int, b: BatchSize) -> NDArray[np.intp]:
    """Batch j is rows `edges[j]` up to `edges[j + 1]`; row i is in batch floor(i/b).

    >>> batch_edges(7, 2.5).tolist()
    [0, 3, 5, 7]
    """
    edges = np.append(batch_starts(0, n - 1, exact_size(b, n)), n)
    edges.flags.writeable = False
    return edges


def batch_starts(first: int, last: int, size: Fraction) -> NDArray[np.intp]:
    """The rows from `first` to `last` inclusive at which a batch starts.

    >>> batch_starts(4, 10, Fraction(5, 2)).tolist()
    [5, 8, 10]
    """
    top, bottom = size.as_integer_ratio()
    batches = range((first - 1) // size + 1, last // size + 1)
    return np.array([-(-j * top // bottom) for j in batches], dtype=np.intp)
