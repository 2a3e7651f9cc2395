# Generated from theory/ by `make generate`. Do not edit.
# fmt: off
# mypy: no-warn-return-any
"""Composed estimators: correlated features."""

from batchrisk.numerics.formulas.compiled import Compiled, Floats, Mask, Value, exceeds


def spectrum_overlap(missed_mean: Floats, feature_power: Floats, cross_power: Floats) -> Value:
    """Overlap of a ridge fit with correlated features."""
    kept = 1 - missed_mean
    denominator = missed_mean + feature_power * kept
    return cross_power * kept / denominator


def spectrum_distortion(missed_mean: Floats, missed_variance: Floats, feature_power: Floats, cross_power: Floats) -> Value:
    """Power of the mean estimate across the signal, which no averaging removes."""
    kept = 1 - missed_mean
    denominator = missed_mean + feature_power * kept
    return (cross_power / denominator)**2 * missed_variance


def spectrum_freedom(freedom_ratio: Floats, missed_mean: Floats, feature_power: Floats, row_count: Floats, kept_square: Floats, kept_cube: Floats) -> Value:
    """Degrees of freedom per row, when the rows are stretched along the signal."""
    kept = 1 - missed_mean
    denominator = missed_mean + feature_power * kept
    stretch = (feature_power - 1) / denominator
    return freedom_ratio - stretch * (2 * kept_cube - kept_square + stretch * (kept - kept_square) * kept_square) / row_count


def spectrum_inflation(freedom_ratio: Floats, row_share: Floats, stretched_freedom: Floats) -> Value:
    """Noise that two fits with a share s of their rows in common have both fitted."""
    return row_share * stretched_freedom / (1 - row_share * freedom_ratio)


def _condition_1(freedom_ratio: Floats, row_share: Floats, stretched_freedom: Floats) -> Mask:
    """row_share*freedom_ratio < 1."""
    return exceeds(1, row_share * freedom_ratio)


FORMULAS = (
    Compiled(
        name="spectrum_overlap",
        status="derived",
        source="batchrisk, extending arXiv:1903.08560 to rows that are stretched along the signal",
        parameters=("missed_mean", "feature_power", "cross_power"),
        function=spectrum_overlap,
    ),
    Compiled(
        name="spectrum_distortion",
        status="derived",
        source="batchrisk, extending arXiv:1903.08560 to rows that are stretched along the signal",
        parameters=("missed_mean", "missed_variance", "feature_power", "cross_power"),
        function=spectrum_distortion,
    ),
    Compiled(
        name="spectrum_freedom",
        status="derived",
        source="batchrisk, extending arXiv:1903.08560 to rows that are stretched along the signal",
        parameters=("freedom_ratio", "missed_mean", "feature_power", "row_count", "kept_square", "kept_cube"),
        function=spectrum_freedom,
    ),
    Compiled(
        name="spectrum_inflation",
        status="derived",
        source="batchrisk, extending arXiv:1903.08560 to rows that are stretched along the signal",
        parameters=("freedom_ratio", "row_share", "stretched_freedom"),
        function=spectrum_inflation,
        conditions=(("row_share*freedom_ratio < 1", _condition_1),),
    ),
)
