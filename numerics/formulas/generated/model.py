# Generated from theory/ by `make generate`. Do not edit.
# fmt: off
# mypy: no-warn-return-any
"""The model: noise levels and scaling."""

from batchrisk.numerics.formulas.compiled import Compiled, Floats, Mask, Value, exceeds


def wiener_coefficient(snr: Floats) -> Value:
    """Wiener coefficient: the signal's share of a label's power."""
    return snr / (1 + snr)


def wiener_coefficient_at_infinite_snr(snr: Floats) -> Value:
    return 1


def noise_share(snr: Floats) -> Value:
    """The noise's share of a label's power."""
    return 1 / (1 + snr)


def noise_share_at_infinite_snr(snr: Floats) -> Value:
    return 0


def scaled_risk(scale: Floats, overlap: Floats, squared_norm: Floats) -> Value:
    """Risk of any estimate after scaling."""
    return (1 - scale * overlap)**2 + scale**2 * (squared_norm - overlap**2)


def _condition_1(scale: Floats, overlap: Floats, squared_norm: Floats) -> Mask:
    """overlap**2 <= squared_norm."""
    return ~exceeds(overlap**2, squared_norm)


def best_scale(overlap: Floats, squared_norm: Floats) -> Value:
    """Best scale for any estimate."""
    return overlap / squared_norm


def _condition_2(overlap: Floats, squared_norm: Floats) -> Mask:
    """overlap**2 <= squared_norm."""
    return ~exceeds(overlap**2, squared_norm)


def best_scaled_risk(overlap: Floats, squared_norm: Floats) -> Value:
    """Risk of any estimate at its best scale."""
    return 1 - overlap**2 / squared_norm


def estimate_scatter(overlap: Floats, base_risk: Floats) -> Value:
    """Scatter of an estimate whose mean is o times the signal."""
    return base_risk - (1 - overlap)**2


def pooled_risk(workers: Floats, scale: Floats, overlap: Floats, scatter: Floats) -> Value:
    """Risk of the scaled mean of K independent estimates, from their mean overlap and scatter."""
    return (1 - scale * overlap)**2 + scale**2 * scatter / workers


def misspecified_wiener_coefficient(observed_share: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Wiener coefficient when unobserved features act as noise."""
    return observed_share * xi


def misspecified_noise_share(observed_share: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """The noise's share when unobserved features act as noise."""
    return one_minus_xi + (1 - observed_share) * xi


def misspecified_risk(observed_share: Floats, base_risk: Floats) -> Value:
    """Risk with unobserved features, from the risk at their Wiener coefficient."""
    unobserved_share = 1 - observed_share
    return observed_share * base_risk + unobserved_share


FORMULAS = (
    Compiled(
        name="wiener_coefficient",
        status="classical",
        source="Least-squares estimation",
        parameters=("snr",),
        function=wiener_coefficient,
        infinite=("snr", wiener_coefficient_at_infinite_snr),
    ),
    Compiled(
        name="noise_share",
        status="classical",
        source="Least-squares estimation",
        parameters=("snr",),
        function=noise_share,
        infinite=("snr", noise_share_at_infinite_snr),
    ),
    Compiled(
        name="scaled_risk",
        status="classical",
        source="Least-squares estimation",
        parameters=("scale", "overlap", "squared_norm"),
        function=scaled_risk,
        conditions=(("overlap**2 <= squared_norm", _condition_1),),
    ),
    Compiled(
        name="best_scale",
        status="classical",
        source="Least-squares estimation",
        parameters=("overlap", "squared_norm"),
        function=best_scale,
        conditions=(("overlap**2 <= squared_norm", _condition_2),),
    ),
    Compiled(
        name="best_scaled_risk",
        status="classical",
        source="Least-squares estimation",
        parameters=("overlap", "squared_norm"),
        function=best_scaled_risk,
        conditions=(("overlap**2 <= squared_norm", _condition_2),),
    ),
    Compiled(
        name="estimate_scatter",
        status="classical",
        source="Least-squares estimation",
        parameters=("overlap", "base_risk"),
        function=estimate_scatter,
    ),
    Compiled(
        name="pooled_risk",
        status="classical",
        source="Least-squares estimation",
        parameters=("workers", "scale", "overlap", "scatter"),
        function=pooled_risk,
    ),
    Compiled(
        name="misspecified_wiener_coefficient",
        status="classical",
        source="Hastie, Montanari, Rosset and Tibshirani, arXiv:1903.08560",
        parameters=("observed_share", "xi"),
        function=misspecified_wiener_coefficient,
    ),
    Compiled(
        name="misspecified_noise_share",
        status="classical",
        source="Hastie, Montanari, Rosset and Tibshirani, arXiv:1903.08560",
        parameters=("observed_share", "xi"),
        function=misspecified_noise_share,
    ),
    Compiled(
        name="misspecified_risk",
        status="classical",
        source="Hastie, Montanari, Rosset and Tibshirani, arXiv:1903.08560",
        parameters=("observed_share", "base_risk"),
        function=misspecified_risk,
    ),
)
