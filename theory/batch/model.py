"""The model: noise levels and scaling."""

from batchrisk.theory.batch.record import Record, Risk
from batchrisk.theory.batch.sources import HASTIE, LEAST_SQUARES
from batchrisk.theory.batch.symbols import (
    base_risk,
    observed_share,
    overlap,
    scale,
    scatter,
    snr,
    squared_norm,
    workers,
    xi,
)
from batchrisk.theory.core.quantity import Quantity, as_written

with as_written():
    WIENER = Record(
        Quantity("wiener_coefficient", r"\xi", snr / (1 + snr)),
        "Wiener coefficient: the signal's share of a label's power",
        LEAST_SQUARES,
        infinite=snr,
    )
    NOISE_SHARE = Record(
        Quantity("noise_share", r"1 - \xi", 1 / (1 + snr)),
        "The noise's share of a label's power",
        LEAST_SQUARES,
        infinite=snr,
    )

    # By Cauchy-Schwarz, no estimate has a larger overlap with a unit signal.
    _ATTAINABLE = (overlap**2 <= squared_norm,)
    SCALED_RISK = Record(
        Quantity(
            "scaled_risk",
            "R(c)",
            1 - 2 * scale * overlap + scale**2 * squared_norm,
            stable=(1 - scale * overlap) ** 2 + scale**2 * (squared_norm - overlap**2),
        ),
        "Risk of any estimate after scaling",
        LEAST_SQUARES,
        _ATTAINABLE,
    )
    BEST_SCALE = Record(
        Quantity("best_scale", r"c^{\star}", overlap / squared_norm),
        "Best scale for any estimate",
        LEAST_SQUARES,
        _ATTAINABLE,
    )
    BEST_SCALED_RISK = Record(
        Quantity("best_scaled_risk", r"R(c^{\star})", 1 - overlap**2 / squared_norm),
        "Risk of any estimate at its best scale",
        LEAST_SQUARES,
        _ATTAINABLE,
    )
    SCATTER = Record(
        Quantity("estimate_scatter", "v", base_risk - (1 - overlap) ** 2),
        "Scatter of an estimate whose mean is o times the signal",
        LEAST_SQUARES,
    )
    POOLED_RISK = Risk(
        Quantity("pooled_risk", "R", (1 - scale * overlap) ** 2 + scale**2 * scatter / workers),
        "Risk of the scaled mean of K independent estimates, from their mean overlap and scatter",
        LEAST_SQUARES,
    )

    MISSPECIFIED_WIENER = Record(
        Quantity("misspecified_wiener_coefficient", r"\xi_h", observed_share * xi),
        "Wiener coefficient when unobserved features act as noise",
        HASTIE,
    )
    MISSPECIFIED_NOISE_SHARE = Record(
        Quantity(
            "misspecified_noise_share",
            r"1 - \xi_h",
            1 - observed_share * xi,
            stable=(1 - xi) + (1 - observed_share) * xi,
        ),
        "The noise's share when unobserved features act as noise",
        HASTIE,
    )
    _unobserved = Quantity("unobserved_share", "", 1 - observed_share)
    MISSPECIFIED_RISK = Risk(
        Quantity("misspecified_risk", "R_h", observed_share * base_risk + _unobserved),
        "Risk with unobserved features, from the risk at their Wiener coefficient",
        HASTIE,
    )
