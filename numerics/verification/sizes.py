"""The sizes at which to simulate a user's point, so that the limit is near and the cost is not."""

import math
from fractions import Fraction

import numpy as np

# The first-order terms add up to this at the smaller size, which leaves about 0.4% at second order.
_FIRST_ORDER = 0.13
_LEAST_ROWS, _LEAST_FEATURES = 48, 20
# At the smaller size: entries of X, or batches where X is never built.
_MOST_ENTRIES, _MOST_BATCHES = 250_000, 500


def smaller_size(
    gamma: float, b: float, rows_per_sample: float, period: Fraction, method: str
) -> tuple[int, int]:
    """(n, p) with p/n close to gamma, and n a multiple of `period`'s numerator where it can be.

    The estimator solves on `rows_per_sample` times n rows. Whole batches matter, because a short
    last batch is an O(1/n) term that two sizes would not cancel.
    """
    distance = max(abs(gamma - rows_per_sample), 1e-9)
    wanted = max(
        _LEAST_ROWS, _LEAST_FEATURES / gamma, (b + b / gamma + 1 / distance) / _FIRST_ORDER
    )
    affordable = math.sqrt(_MOST_ENTRIES / gamma) if method == "direct" else _MOST_BATCHES * b
    target = max(min(wanted, affordable), 2, 1 / gamma)
    step = period.numerator if period.numerator <= 2 * target else 1
    first = math.ceil(target / step)
    rows = step * np.arange(first, min(math.floor(1.3 * first), first + 1000) + 1, dtype=float)
    n = int(rows[np.argmin((np.abs(gamma * rows - np.rint(gamma * rows)) / rows).round(12))])
    return n, max(1, round(gamma * n))
