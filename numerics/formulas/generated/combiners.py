# Generated from theory/ by `make generate`. Do not edit.
# fmt: off
# mypy: no-warn-return-any
"""Composed estimators: scales and combiners."""

from batchrisk.numerics.formulas.compiled import Compiled, Floats, Mask, Value, exceeds


def composed_risk(overlap: Floats, scatter: Floats) -> Value:
    """Risk, as the error along the signal plus that across it."""
    return (1 - overlap)**2 + scatter


def tuned_composed_risk(overlap: Floats, scatter: Floats) -> Value:
    """Risk of a composed estimator at its best scale."""
    return scatter / (overlap**2 + scatter)


def tuned_composed_risk_at_infinite_scatter(overlap: Floats, scatter: Floats) -> Value:
    return 1


def _condition_1(overlap: Floats, scatter: Floats) -> Mask:
    """overlap**2 + scatter > 0."""
    return exceeds(overlap**2 + scatter, 0)


def tuned_composed_scale(overlap: Floats, scatter: Floats) -> Value:
    """Best scale of a composed estimator."""
    return overlap / (overlap**2 + scatter)


def tuned_composed_scale_at_infinite_scatter(overlap: Floats, scatter: Floats) -> Value:
    return 0


def scaled_scatter(scatter: Floats, factor: Floats) -> Value:
    """Scatter of a multiple."""
    return factor**2 * scatter


def averaged_scatter(workers: Floats, scatter: Floats) -> Value:
    """Scatter of the mean of independent estimates."""
    return scatter / workers


def bagged_scatter(scatter: Floats, members: Floats, shared_scatter: Floats) -> Value:
    """Scatter of the mean of exchangeable estimates."""
    return scatter / members + (1 - 1 / members) * shared_scatter


def bagged_scatter_at_infinite_members(scatter: Floats, members: Floats, shared_scatter: Floats) -> Value:
    return shared_scatter


def summed_scatter(scatter: Floats, shared_scatter: Floats, factor: Floats) -> Value:
    """Scatter of a sum, with one more of its terms' inner products."""
    return scatter + factor * shared_scatter


def chain_noise_power(base_risk: Floats, noise_power: Floats) -> Value:
    """Noise level that a part of a chain meets, since its signal is the error so far."""
    return noise_power / base_risk


def chain_noise_power_at_infinite_base_risk(base_risk: Floats, noise_power: Floats) -> Value:
    return 0


def _condition_2(base_risk: Floats, noise_power: Floats) -> Mask:
    """base_risk > 0."""
    return exceeds(base_risk, 0)


def chain_overlap(overlap: Floats, other_overlap: Floats) -> Value:
    """Overlap of a chain after one more part."""
    return overlap + other_overlap * (1 - overlap)


def chain_scatter(base_risk: Floats, scatter: Floats, other_overlap: Floats, other_scatter: Floats) -> Value:
    """Scatter of a chain after one more part."""
    return (1 - other_overlap)**2 * scatter + base_risk * other_scatter


def distilled_scatter(overlap: Floats, scatter: Floats, other_overlap: Floats, other_scatter: Floats) -> Value:
    """Scatter of a student, from its teacher's and its own without noise."""
    return other_overlap**2 * scatter + (overlap**2 + scatter) * other_scatter


FORMULAS = (
    Compiled(
        name="composed_risk",
        status="derived",
        source="batchrisk, the calculus of composed estimators",
        parameters=("overlap", "scatter"),
        function=composed_risk,
    ),
    Compiled(
        name="tuned_composed_risk",
        status="derived",
        source="batchrisk, the calculus of composed estimators",
        parameters=("overlap", "scatter"),
        function=tuned_composed_risk,
        conditions=(("overlap**2 + scatter > 0", _condition_1),),
        infinite=("scatter", tuned_composed_risk_at_infinite_scatter),
    ),
    Compiled(
        name="tuned_composed_scale",
        status="classical",
        source="Least-squares estimation",
        parameters=("overlap", "scatter"),
        function=tuned_composed_scale,
        conditions=(("overlap**2 + scatter > 0", _condition_1),),
        infinite=("scatter", tuned_composed_scale_at_infinite_scatter),
    ),
    Compiled(
        name="scaled_scatter",
        status="classical",
        source="Least-squares estimation",
        parameters=("scatter", "factor"),
        function=scaled_scatter,
    ),
    Compiled(
        name="averaged_scatter",
        status="classical",
        source="Least-squares estimation",
        parameters=("workers", "scatter"),
        function=averaged_scatter,
    ),
    Compiled(
        name="bagged_scatter",
        status="classical",
        source="Least-squares estimation",
        parameters=("scatter", "members", "shared_scatter"),
        function=bagged_scatter,
        infinite=("members", bagged_scatter_at_infinite_members),
    ),
    Compiled(
        name="summed_scatter",
        status="classical",
        source="Least-squares estimation",
        parameters=("scatter", "shared_scatter", "factor"),
        function=summed_scatter,
    ),
    Compiled(
        name="chain_noise_power",
        status="derived",
        source="batchrisk, from the rotational symmetry of the features",
        parameters=("base_risk", "noise_power"),
        function=chain_noise_power,
        conditions=(("base_risk > 0", _condition_2),),
        infinite=("base_risk", chain_noise_power_at_infinite_base_risk),
    ),
    Compiled(
        name="chain_overlap",
        status="derived",
        source="batchrisk, from the rotational symmetry of the features",
        parameters=("overlap", "other_overlap"),
        function=chain_overlap,
    ),
    Compiled(
        name="chain_scatter",
        status="derived",
        source="batchrisk, from the rotational symmetry of the features",
        parameters=("base_risk", "scatter", "other_overlap", "other_scatter"),
        function=chain_scatter,
    ),
    Compiled(
        name="distilled_scatter",
        status="derived",
        source="batchrisk, from the rotational symmetry of the features",
        parameters=("overlap", "scatter", "other_overlap", "other_scatter"),
        function=distilled_scatter,
    ),
)
