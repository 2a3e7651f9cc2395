"""How well a mean over trials is known."""

import math
from typing import Any

from batchrisk.numerics.formulas.compiled import Floats


def standard_error(samples: Floats, axis: int = 0) -> Any:
    return samples.std(axis=axis, ddof=1) / math.sqrt(samples.shape[axis])
