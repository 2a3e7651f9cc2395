"""Numeric functions for records that are made at run time."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from batchrisk.derivations.engine.decide import attempt
from batchrisk.numerics.formulas.codegen.modules import module_text
from batchrisk.numerics.formulas.compiled import Compiled, Floats
from batchrisk.numerics.formulas.precise import float_value, mpmath_value
from batchrisk.numerics.verification.accuracy import check_accuracy
from batchrisk.theory.core.record import Record


def compile_checked(record: Record) -> Compiled:
    """Generated NumPy code if it passes the check against mpmath; otherwise mpmath itself."""
    namespace: dict[str, Any] = {}
    # This is our generator's output for a parsed expression, and never a user's text.
    exec(module_text("A user's formula", [record]), namespace)
    compiled: Compiled = namespace["FORMULAS"][0]
    if attempt(lambda: check_accuracy(record, compiled).ok):
        return compiled

    def exact(*columns: Floats) -> Floats:
        points = (
            dict(zip(compiled.arguments, row, strict=True)) for row in zip(*columns, strict=True)
        )
        values = np.array([float_value(partial(mpmath_value, record), point) for point in points])
        if np.isnan(values).any():
            raise FloatingPointError("it is not a real number there")
        return values

    return replace(
        compiled, function=exact, infinite=compiled.infinite and (compiled.infinite[0], exact)
    )
