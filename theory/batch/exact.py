"""The exact limiting risk."""

import sympy as sp

from batchrisk.theory.batch import bounds
from batchrisk.theory.batch.record import Record, Risk
from batchrisk.theory.batch.setting import SUMMARIES
from batchrisk.theory.batch.sources import WISHART
from batchrisk.theory.batch.symbols import (
    ABOVE,
    AT_INTERPOLATION,
    BELOW,
    NOISELESS,
    NOISY,
    D,
    b,
    b_minus_k,
    excess,
    gamma,
    k,
    nu,
    ratio_minus_xi,
    shortfall,
    xi,
)
from batchrisk.theory.core.quantity import Quantity, as_written
from batchrisk.theory.core.record import derived

SETTING = SUMMARIES

_FORMS = derived("sharpening the bounds of arXiv:2306.08432, Theorem 3")
_REGRESSION = derived("from least squares on the summaries")
_LARGE_BATCH = derived("the exact risk as b grows, after n and p")

_BMN, _SBMN, _TUNED = r"R_{\mathrm{BMN}}", r"R_{\mathrm{SBMN}}", r"R_{\mathrm{tuned}}"


def _above(value: Quantity, title: str, kind: type[Record] = Risk) -> Record:
    return kind(value, title, _FORMS, (ABOVE,), infinite=b)


def _below(value: Quantity, title: str, kind: type[Record] = Risk) -> Record:
    return kind(value, f"{title}, with more summaries than features", _REGRESSION, (BELOW,))


with as_written():
    OVERLAP = _above(Quantity("bmn_overlap", "o", b / D), "Overlap of BMN with the signal", Record)
    SQUARED_NORM = _above(
        Quantity(
            "bmn_squared_norm",
            "q",
            b * (1 / xi - OVERLAP.value) / excess,
            stable=OVERLAP.value * ratio_minus_xi / (xi * excess),
        ),
        "Squared norm of BMN",
        Record,
    )
    BIAS = _above(
        Quantity("bmn_bias", r"\mathcal{B}", bounds.BIAS_UPPER.value),
        "Limiting bias at any scale: the published upper bound is attained",
    )
    BMN_GAP = _above(
        Quantity("bmn_gap", r"\Delta_{\mathrm{BMN}}", (b - 1) ** 2 * (1 - xi) ** 2 / (excess * D)),
        "The published upper bound less BMN's limiting risk",
        Record,
    )
    SBMN_GAP = _above(
        Quantity("sbmn_gap", r"\Delta_{\mathrm{SBMN}}", (1 - xi) ** 2 / (excess * D)),
        "The published upper bound less SBMN's limiting risk",
        Record,
    )
    BMN_NOISE = _above(
        Quantity(
            "bmn_noise",
            r"\mathcal{V}_{\mathrm{BMN}}",
            bounds.NOISE_UPPER.value - BMN_GAP.value,
            stable=nu * (b_minus_k + b / excess) / D,
        ),
        "Limiting excess noise of BMN",
    )
    SBMN_NOISE = _above(
        Quantity(
            "sbmn_noise",
            r"\mathcal{V}_{\mathrm{SBMN}}",
            bounds.SBMN_NOISE_UPPER.value - SBMN_GAP.value,
            stable=(1 - xi) * (1 + b * xi / excess) / D,
        ),
        "Limiting excess noise of SBMN",
    )
    TUNED_NOISE = _above(
        Quantity("tuned_bmn_noise", r"\mathcal{V}_{\mathrm{tuned}}", (1 - xi) / ratio_minus_xi),
        "Limiting excess noise of BMN at its best scale",
    )
    BMN = _above(Quantity("bmn_risk", _BMN, BIAS.value + BMN_NOISE.value), "Limiting risk of BMN")
    SBMN = _above(
        Quantity("sbmn_risk", _SBMN, BIAS.value + SBMN_NOISE.value), "Limiting risk of SBMN"
    )
    TUNED = _above(
        Quantity("tuned_bmn_risk", _TUNED, BIAS.value + TUNED_NOISE.value),
        "Limiting risk of BMN at its best scale",
    )
    TUNED_SCALE = _above(
        Quantity("tuned_bmn_scale", r"c^{\star}", xi * excess / ratio_minus_xi),
        "Best scale for BMN",
        Record,
    )

    _o = OVERLAP.value
    BY_OPTIMISTIC_RATE = Record(
        Quantity(
            "bmn_by_optimistic_rate",
            _BMN,
            (1 - _o) ** 2 + (b / xi - 2 * b * _o + (1 + k) * _o**2) / excess,
            stable=BMN.value,
        ),
        "Limiting risk of BMN again, by the optimistic rate",
        derived("from the optimistic rate of arXiv:2210.12082"),
        (ABOVE,),
        folded=(_o,),
    )

    BMN_LARGE_BATCH = Risk(
        Quantity(
            "bmn_risk_large_batch",
            rf"\lim_{{b \to \infty}} {_BMN}",
            (gamma * xi + (1 - xi) ** 2) / (xi * (gamma + xi)),
        ),
        "Risk of BMN with large batches",
        _LARGE_BATCH,
    )
    SBMN_LARGE_BATCH = Risk(
        Quantity("sbmn_risk_large_batch", rf"\lim_{{b \to \infty}} {_SBMN}", gamma / (gamma + xi)),
        "Risk of SBMN with large batches",
        _LARGE_BATCH,
    )
    TUNED_LARGE_BATCH = Risk(
        Quantity(
            "tuned_bmn_risk_large_batch", rf"\lim_{{b \to \infty}} {_TUNED}", SBMN_LARGE_BATCH.value
        ),
        "Risk of BMN at its best scale, with large batches",
        _LARGE_BATCH,
    )

    OVERLAP_BELOW = _below(
        Quantity("bmn_overlap_below", "o", b / (1 + k)), "Overlap of BMN", Record
    )
    _spread = Quantity("spread", "", nu * gamma * b**2 / ((1 + k) * shortfall))
    SQUARED_NORM_BELOW = _below(
        Quantity("bmn_squared_norm_below", "q", OVERLAP_BELOW.value**2 + _spread),
        "Squared norm of BMN",
        Record,
    )
    BMN_BELOW = _below(
        Quantity("bmn_risk_below", _BMN, ((b - 1) * (1 - xi) / (1 + k)) ** 2 + _spread),
        "Limiting risk of BMN",
    )
    SBMN_BELOW = _below(
        Quantity(
            "sbmn_risk_below",
            _SBMN,
            ((1 - xi) / (1 + k)) ** 2 + gamma * b**2 * xi * (1 - xi) / ((1 + k) * shortfall),
        ),
        "Limiting risk of SBMN",
    )
    _noise_weight = Quantity("noise_weight", "", gamma * (1 - xi) * (1 + k))
    TUNED_BELOW = _below(
        Quantity("tuned_bmn_risk_below", _TUNED, _noise_weight / (xi * shortfall + _noise_weight)),
        "Limiting risk of BMN at its best scale",
    )
    TUNED_SCALE_BELOW = _below(
        Quantity(
            "tuned_bmn_scale_below",
            r"c^{\star}",
            xi * (1 + k) * shortfall / (b * (xi * shortfall + _noise_weight)),
        ),
        "Best scale for BMN",
        Record,
    )

    INTERPOLATION = Risk(
        Quantity("interpolation_risk", "R", sp.oo),
        "Risk of min-norm (b = 1), BMN and SBMN at the interpolation point",
        derived("the exact risk from either side"),
        (AT_INTERPOLATION, NOISY),
    )
    TUNED_INTERPOLATION = Risk(
        Quantity("tuned_bmn_interpolation_risk", _TUNED, 1),
        "Risk of BMN at the interpolation point, where its best scale is 0",
        derived("the exact risk from either side"),
        (AT_INTERPOLATION, NOISY),
    )
    NOISELESS_INTERPOLATION = Risk(
        Quantity("noiseless_interpolation_risk", "R", 0),
        "Risk at the interpolation point without noise, where the solution is exact",
        WISHART,
        (AT_INTERPOLATION, NOISELESS),
    )
