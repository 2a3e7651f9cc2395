"""What it costs to send one summary, or one row, for each b rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from batchrisk.numerics.formulas.compiled import Floats
from batchrisk.numerics.real_data.cross_validation import held_out, relative_losses
from batchrisk.numerics.real_data.data import Data
from batchrisk.numerics.real_data.request import Request
from batchrisk.numerics.real_data.selection import EXACT
from batchrisk.numerics.real_data.tuning import tuned_fit

_FEWEST_SUMMARIES = 4


def doubling_sizes(n: int) -> list[float]:
    """1, 2, 4 and so on, while a few summaries are left.

    >>> doubling_sizes(80)
    [1, 2, 4, 8, 16]
    """
    return [2**power for power in range(max(2, (n // _FEWEST_SUMMARIES).bit_length()))]


def compression_losses(
    request: Request, data: Data, fold: NDArray[np.intp]
) -> tuple[Floats, Floats]:
    """Each row's held-out loss with summaries, and with one row of each batch.

    Both are tuned alike, and afresh in each fold, so that no choice flatters its own error.
    """

    def losses(asked: Request) -> Floats:
        predictions = held_out(lambda rows: tuned_fit(asked, rows)[1], data, fold)
        return relative_losses(predictions, data.y)

    summarised = losses(request)
    return summarised, summarised if request.b == 1 else losses(replace(request, weights=_first))


def largest_within(sizes: Sequence[float], errors: Sequence[float], tolerance: float) -> float:
    """The largest size whose error exceeds the first one's by at most that share."""
    allowed = max((1 + tolerance) * errors[0], EXACT)
    return max(b for b, error in zip(sizes, errors, strict=True) if error <= allowed)


def _first(labels: Floats) -> Floats:
    weights = np.zeros_like(labels)
    weights[:, 0] = 1
    return weights
