# Generated from theory/ by `make generate`. Do not edit.
# fmt: off
# mypy: no-warn-return-any
"""Moments of a batch's summary."""

from batchrisk.numerics.formulas.compiled import Compiled, Floats, Value


def summary_feature_moment(b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Power of a summary's feature along the signal."""
    k = (b - 1) * xi
    return 1 + k


def summary_cross_moment(b: Floats) -> Value:
    """Product of a summary's feature and label."""
    return b


def summary_label_moment(b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Power of a summary's label."""
    return b / xi


def summary_noise_moment(b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Power of a summary's noise."""
    nu = one_minus_xi / xi
    b_minus_k = b * one_minus_xi + xi
    return nu * b_minus_k


def summary_noise_feature_moment(b: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Product of a summary's noise and feature."""
    return (b - 1) * one_minus_xi


def summary_noise_slope(xi: Floats, one_minus_xi: Floats) -> Value:
    """Share of a summary's label that is noise, on average."""
    return one_minus_xi


def shrunk_noise_moment(xi: Floats, one_minus_xi: Floats) -> Value:
    """Power of a summary's noise after shrinkage."""
    return one_minus_xi


FORMULAS = (
    Compiled(
        name="summary_feature_moment",
        status="published",
        source="Stein Ioushua, Hasidim, Shayevitz and Feder, arXiv:2306.08432v3, Section 7.2 (reconstructed)",
        parameters=("b", "xi"),
        function=summary_feature_moment,
    ),
    Compiled(
        name="summary_cross_moment",
        status="derived",
        source="batchrisk, from the limiting distribution of a summary",
        parameters=("b",),
        function=summary_cross_moment,
    ),
    Compiled(
        name="summary_label_moment",
        status="derived",
        source="batchrisk, from the limiting distribution of a summary",
        parameters=("b", "xi"),
        function=summary_label_moment,
    ),
    Compiled(
        name="summary_noise_moment",
        status="published",
        source="Stein Ioushua, Hasidim, Shayevitz and Feder, arXiv:2306.08432v3, Section 7.2 (reconstructed)",
        parameters=("b", "xi"),
        function=summary_noise_moment,
    ),
    Compiled(
        name="summary_noise_feature_moment",
        status="derived",
        source="batchrisk, from the limiting distribution of a summary",
        parameters=("b", "xi"),
        function=summary_noise_feature_moment,
    ),
    Compiled(
        name="summary_noise_slope",
        status="published",
        source="Stein Ioushua, Hasidim, Shayevitz and Feder, arXiv:2306.08432v3, Section 8 (reconstructed)",
        parameters=("xi",),
        function=summary_noise_slope,
    ),
    Compiled(
        name="shrunk_noise_moment",
        status="published",
        source="Stein Ioushua, Hasidim, Shayevitz and Feder, arXiv:2306.08432v3, Section 8 (reconstructed)",
        parameters=("xi",),
        function=shrunk_noise_moment,
    ),
)
