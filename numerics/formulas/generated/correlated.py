# Generated from theory/ by `make generate`. Do not edit.
# fmt: off
# mypy: no-warn-return-any
"""Correlated features."""

from batchrisk.numerics.formulas.compiled import Compiled, Floats, Mask, Value, matches


def correlated_kept_share(eigenvalue: Floats, effective_penalty: Floats) -> Value:
    """Share of an eigendirection that the fit keeps."""
    return eigenvalue / (eigenvalue + effective_penalty)


def correlated_missed_share(eigenvalue: Floats, effective_penalty: Floats) -> Value:
    """Share of an eigendirection that the fit misses."""
    return effective_penalty / (eigenvalue + effective_penalty)


def correlated_penalty(n: Floats, b: Floats, effective_penalty: Floats, kept_total: Floats) -> Value:
    """Penalty that gives an effective penalty; the latter is 0 for least squares."""
    return effective_penalty * (1 - b * kept_total / n)


def correlated_risk(b: Floats, scale: Floats, xi: Floats, freedom_ratio: Floats, missed_mean: Floats, missed_variance: Floats, one_minus_xi: Floats) -> Value:
    """Prediction risk of scaled ridge or BMN with correlated features."""
    k = (b - 1) * xi
    kept_mean = 1 - missed_mean
    boost = b / (1 + k * kept_mean)
    o = boost * kept_mean
    distortion = boost**2 * missed_variance
    nu = one_minus_xi / xi
    loss = (nu * b + (boost * missed_mean)**2) / (1 + k) + distortion
    spread = distortion + freedom_ratio * loss / (1 - freedom_ratio)
    return (1 - scale * o)**2 + scale**2 * spread


def correlated_best_scale(b: Floats, xi: Floats, freedom_ratio: Floats, missed_mean: Floats, missed_variance: Floats, one_minus_xi: Floats) -> Value:
    """Best scale with correlated features."""
    k = (b - 1) * xi
    kept_mean = 1 - missed_mean
    boost = b / (1 + k * kept_mean)
    o = boost * kept_mean
    distortion = boost**2 * missed_variance
    nu = one_minus_xi / xi
    loss = (nu * b + (boost * missed_mean)**2) / (1 + k) + distortion
    spread = distortion + freedom_ratio * loss / (1 - freedom_ratio)
    return o / (o**2 + spread)


def ordinary_correlated_risk(b: Floats, scale: Floats, xi: Floats, freedom_ratio: Floats, missed_mean: Floats, missed_variance: Floats, one_minus_xi: Floats) -> Value:
    """Prediction risk of scaled ordinary ridge or min-norm with correlated features."""
    kept_mean = 1 - missed_mean
    o = kept_mean
    distortion = missed_variance
    nu = one_minus_xi / xi
    loss = nu + missed_mean**2 + distortion
    spread = distortion + freedom_ratio * loss / (1 - freedom_ratio)
    return (1 - scale * o)**2 + scale**2 * spread


def _condition_1(b: Floats, scale: Floats, xi: Floats, freedom_ratio: Floats, missed_mean: Floats, missed_variance: Floats, one_minus_xi: Floats) -> Mask:
    """b = 1."""
    return matches(b, 1)


FORMULAS = (
    Compiled(
        name="correlated_kept_share",
        status="classical",
        source="Hastie, Montanari, Rosset and Tibshirani, arXiv:1903.08560",
        parameters=("eigenvalue", "effective_penalty"),
        function=correlated_kept_share,
    ),
    Compiled(
        name="correlated_missed_share",
        status="classical",
        source="Hastie, Montanari, Rosset and Tibshirani, arXiv:1903.08560",
        parameters=("eigenvalue", "effective_penalty"),
        function=correlated_missed_share,
    ),
    Compiled(
        name="correlated_penalty",
        status="classical",
        source="Hastie, Montanari, Rosset and Tibshirani, arXiv:1903.08560",
        parameters=("n", "b", "effective_penalty", "kept_total"),
        function=correlated_penalty,
    ),
    Compiled(
        name="correlated_risk",
        status="derived",
        source="batchrisk, extending arXiv:1903.08560 to batches that are small beside sum(s)/max(s)",
        parameters=("b", "scale", "xi", "freedom_ratio", "missed_mean", "missed_variance"),
        function=correlated_risk,
    ),
    Compiled(
        name="correlated_best_scale",
        status="derived",
        source="batchrisk, extending arXiv:1903.08560 to batches that are small beside sum(s)/max(s)",
        parameters=("b", "xi", "freedom_ratio", "missed_mean", "missed_variance"),
        function=correlated_best_scale,
    ),
    Compiled(
        name="ordinary_correlated_risk",
        status="classical",
        source="Hastie, Montanari, Rosset and Tibshirani, arXiv:1903.08560",
        parameters=("b", "scale", "xi", "freedom_ratio", "missed_mean", "missed_variance"),
        function=ordinary_correlated_risk,
        conditions=(("b = 1", _condition_1),),
    ),
)
