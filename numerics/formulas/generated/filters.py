# Generated from theory/ by `make generate`. Do not edit.
# fmt: off
# mypy: no-warn-return-any
"""Composed estimators: spectral filters."""

from batchrisk.numerics.formulas.compiled import Compiled, Floats, Value


def filter_overlap(feature_power: Floats, cross_power: Floats, kept_mean: Floats) -> Value:
    """Overlap of a spectral filter."""
    slope = cross_power / feature_power
    return slope * kept_mean


def filter_scatter(feature_power: Floats, cross_power: Floats, residual_power: Floats, inflation: Floats, kept_mean: Floats, kept_square: Floats) -> Value:
    """Scatter of a spectral filter."""
    slope = cross_power / feature_power
    return slope**2 * (kept_square - kept_mean**2) + residual_power * inflation


FORMULAS = (
    Compiled(
        name="filter_overlap",
        status="derived",
        source="batchrisk, from the spectrum of a spiked covariance",
        parameters=("feature_power", "cross_power", "kept_mean"),
        function=filter_overlap,
    ),
    Compiled(
        name="filter_scatter",
        status="derived",
        source="batchrisk, from the spectrum of a spiked covariance",
        parameters=("feature_power", "cross_power", "residual_power", "inflation", "kept_mean", "kept_square"),
        function=filter_scatter,
    ),
)
