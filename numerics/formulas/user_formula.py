"""Numeric functions for records that are made at run time."""

from dataclasses import dataclass, replace
from typing import Any

import mpmath
import numpy as np

from batchrisk.derivations.engine.decide import attempt
from batchrisk.numerics.formulas.codegen.modules import module_text
from batchrisk.numerics.formulas.compiled import Compiled, Floats, arguments_for
from batchrisk.numerics.formulas.precise import mpmath_value
from batchrisk.numerics.verification.accuracy import check_accuracy
from batchrisk.theory.core.record import Record

_DIGITS = 120


def compile_checked(record: Record) -> Compiled:
    """Generated NumPy code if it passes the check against mpmath; otherwise mpmath itself."""
    namespace: dict[str, Any] = {}
    # This is our generator's output for a parsed expression, and never a user's text.
    exec(module_text("A user's formula", [record]), namespace)
    compiled: Compiled = namespace["FORMULAS"][0]
    if attempt(lambda: check_accuracy(record, compiled).ok):
        return compiled
    exact = _ByMpmath(record)
    return replace(
        compiled, function=exact, infinite=compiled.infinite and (compiled.infinite[0], exact)
    )


@dataclass(frozen=True)
class _ByMpmath:
    record: Record

    def __call__(self, *columns: Floats) -> Floats:
        names = arguments_for(self.record.parameters)
        with mpmath.workdps(_DIGITS):
            points = (
                dict(zip(names, map(mpmath.mpf, map(float, row)), strict=True))
                for row in zip(*columns, strict=True)
            )
            return np.array([self._value(point) for point in points])

    def _value(self, point: dict[str, mpmath.mpf]) -> float:
        if "xi" in point:
            # Each share is accurate where it is small, and their ratio keeps both accuracies.
            point["xi"] /= point["xi"] + point["one_minus_xi"]
        try:
            return float(mpmath_value(self.record, point))
        except (TypeError, ZeroDivisionError):
            raise FloatingPointError("it is not a real number there") from None
