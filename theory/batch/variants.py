"""Other batch weights, and iterated batches.

A rule gives each batch unit-length weights that depend on its labels only. Its gain is xi times
the mean square of the weighted label: 1 for equal weights, and at most b, for min-norm's.
"""

import sympy as sp

from batchrisk.theory.batch import exact
from batchrisk.theory.batch.record import Record, Risk
from batchrisk.theory.batch.setting import RULES
from batchrisk.theory.batch.symbols import (
    ABOVE,
    WHOLE_BATCH,
    b,
    b1,
    b2,
    excess,
    gain,
    gamma,
    ratio_minus_xi,
    scale,
    xi,
)
from batchrisk.theory.core.quantity import Quantity, as_written, substitute, unnamed
from batchrisk.theory.core.record import derived

SETTING = RULES

_RULES = derived("answering Section 10 of arXiv:2306.08432 on other weights")

with as_written():
    _DOMAIN = (ABOVE, gain <= b)
    rule_denominator = Quantity(
        "rule_denominator", "", gamma * b + (gain - 1) * xi, stable=ratio_minus_xi + gain * xi
    )

    SIGN_GAIN = Record(
        Quantity("sign_gain", r"\mu_{\mathrm{signs}}", 1 + 2 * (b - 1) / sp.pi),
        "Gain of weighting each row by the sign of its label",
        _RULES,
        (WHOLE_BATCH,),
    )
    OVERLAP = Record(
        Quantity("batch_rule_overlap", "o", gain / rule_denominator),
        "Overlap of a batch rule with the signal",
        _RULES,
        _DOMAIN,
    )
    _o = OVERLAP.value
    SQUARED_NORM = Record(
        Quantity(
            "batch_rule_squared_norm",
            "q",
            gain * (1 / xi - _o) / excess,
            stable=_o * ratio_minus_xi / (xi * excess),
        ),
        "Squared norm of a batch rule",
        _RULES,
        _DOMAIN,
        folded=(_o,),
    )
    _spread = Quantity(
        "spread",
        "",
        _o * (ratio_minus_xi**2 + gain * xi * (1 - xi)) / (xi * excess * rule_denominator),
    )
    RISK = Risk(
        Quantity(
            "batch_rule_risk",
            r"R_{\mu}(c)",
            1 - 2 * scale * _o + scale**2 * SQUARED_NORM.value,
            stable=(1 - scale * _o) ** 2 + scale**2 * _spread,
        ),
        "Risk of a batch rule at any scale",
        _RULES,
        _DOMAIN,
        folded=(_o, SQUARED_NORM.value),
    )
    TUNED_RISK = Risk(
        Quantity(
            "tuned_batch_rule_risk",
            r"R_{\mu}(c^{\star})",
            excess / rule_denominator + (1 - xi) / ratio_minus_xi,
        ),
        "Risk of a batch rule at its best scale, which falls as the gain grows",
        _RULES,
        _DOMAIN,
    )

    _product = Quantity("b", "b", b1 * b2)
    ITERATED = Risk(
        Quantity(
            "iterated_bmn_risk",
            r"R_{b_1, b_2}",
            substitute(unnamed(exact.BMN.value), {b: _product}),
        ),
        "Risk of BMN with two levels: that of one level of their product",
        derived("under an unproved assumption; conjectured in arXiv:2306.08432, Section 10"),
        (gamma * b1 * b2 > 1,),
        folded=(_product,),
    )
