"""Composed estimators: spectral filters.

A filter h keeps the share s h(s) of an eigendirection. I and J are the mean and the mean square of
that share, as the signal weights the eigenvalues.
"""

import sympy as sp

from batchrisk.theory.batch.symbols import effective_penalty, overlap
from batchrisk.theory.composed import fits
from batchrisk.theory.composed.symbols import (
    Record,
    coupling,
    cross_power,
    feature_power,
    feature_share,
    inflation,
    kept_mean,
    kept_square,
    other_overlap,
    other_penalty,
    ratio,
    residual_power,
)
from batchrisk.theory.core.quantity import Quantity, as_written
from batchrisk.theory.core.record import derived

_SOURCE = derived("from the spectrum of a spiked covariance")

with as_written():
    _slope = Quantity("slope", "", cross_power / feature_power)
    OVERLAP = Record(
        Quantity("filter_overlap", "o", _slope * kept_mean), "Overlap of a spectral filter", _SOURCE
    )
    SCATTER = Record(
        Quantity(
            "filter_scatter",
            "v",
            _slope**2 * (kept_square - kept_mean**2) + residual_power * inflation,
        ),
        "Scatter of a spectral filter",
        _SOURCE,
    )


def term_overlap(order: int) -> sp.Expr:
    """The overlap of the filter 1/(s + L)^order, at the effective penalty of L."""
    return sp.factor(_raised(_ridge_overlap(effective_penalty), effective_penalty, order))


def terms_scatter(order: int, other_order: int) -> sp.Expr:
    """The inner product across the signal of two such filters."""
    at = {
        overlap: _ridge_overlap(effective_penalty),
        other_overlap: _ridge_overlap(other_penalty),
        coupling: ratio,
    }

    def raised(error: sp.Expr) -> sp.Expr:
        product = _raised((error * fits.INFLATION.expr).xreplace(at), effective_penalty, order)
        return sp.factor(_raised(product, other_penalty, other_order))

    return residual_power * raised(sp.S.One) + raised(fits.JOINT_ERROR.expr - residual_power)


def _ridge_overlap(kappa: sp.Symbol) -> sp.Expr:
    return fits.OVERLAP.expr.xreplace({feature_share: 1, effective_penalty: kappa})


def _raised(expr: sp.Expr, kappa: sp.Symbol, order: int) -> sp.Expr:
    """From 1/(s + L) to its power, by derivatives in L = kappa (1 - ratio/(1 + kappa))."""
    for done in range(1, order):
        expr = -expr.diff(kappa) / (1 - ratio / (1 + kappa) ** 2) / done
    return expr
