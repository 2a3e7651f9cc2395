"""Finite sizes.

Each batch adds a term to three quadratic forms, from which the risk follows. With G the
summaries' features across the signal, the forms are in inv(G G').
"""

import sympy as sp

from batchrisk.theory.batch.record import Record, Risk
from batchrisk.theory.batch.setting import SUMMARIES
from batchrisk.theory.batch.symbols import (
    NOISELESS,
    NOISY,
    WHOLE_BATCH,
    b,
    batches,
    feature_form,
    mixed_form,
    noise_form,
    p,
    scale,
    xi,
)
from batchrisk.theory.core.quantity import Quantity, as_written, substitute
from batchrisk.theory.core.record import Source, derived

SETTING = SUMMARIES

_APPROXIMATE = Source("approximate", "batchrisk, with its error measured by simulation")
_FORMS = derived("by Woodbury's identity, as in arXiv:2306.08432, Proposition 4")
_SMALL_GRAM = derived("from the smallest eigenvalue of a nearly square Wishart matrix")

with as_written():
    _a, _e, _f = feature_form, mixed_form, noise_form
    _o = Quantity("o", "o", (_a + _e) / (1 + _a))
    _q = Quantity("q", "q", _a + 2 * _e + _f - (_a + _e) ** 2 / (1 + _a))
    _unscaled = Quantity("one_minus_scale", "", 1 - scale)
    _miss = Quantity("miss", "", (1 + _unscaled * _a - scale * _e) / (1 + _a))
    _determinant = Quantity("determinant", "", _a * _f - _e**2)
    _spread = Quantity("spread", "", (_a + 2 * _e + _f + (2 + _a) * _determinant) / (1 + _a) ** 2)
    FROM_FORMS = Record(
        Quantity(
            "risk_from_forms",
            "R",
            1 - 2 * scale * _o + scale**2 * _q,
            stable=_miss**2 + scale**2 * _spread,
        ),
        "Risk of the scaled min-norm solution on any summaries, from their quadratic forms",
        _FORMS,
        (_e**2 <= _a * _f,),
        folded=(_o, _q),
    )

    share = Quantity("s", "s", b / p)
    _rest = Quantity("rest", "", 1 - share, stable=(p - b) / p)
    _left = Quantity("left", "", 1 - xi * share, stable=(1 - xi) + xi * _rest)
    wiener = Quantity("batch_wiener", r"\xi_s", xi * _rest / _left)
    _noise = Quantity("batch_noise_share", "", 1 - wiener, stable=(1 - xi) / _left)
    weight = Quantity(
        "w",
        "w",
        1 / ((p - batches) * (1 - share * wiener)),
        stable=1 / ((p - batches) * (_noise + _rest * wiener)),
    )

    def _term(name: str, notation: str, moment: sp.Expr) -> Record:
        return Record(
            Quantity(f"finite_{name}_term", notation, weight * moment),
            f"What one batch of b rows among m batches adds to the {name} form",
            _APPROXIMATE,
            (p > b + 1, p > batches + 1, WHOLE_BATCH),
            folded=(weight, wiener, share),
        )

    FEATURE_TERM = _term("feature", "a_j", 1 + (b - 1) * wiener)
    MIXED_TERM = _term("mixed", "e_j", (b - 1) * _noise)
    NOISE_TERM = _term("noise", "f_j", _noise * (b * _noise + wiener) / wiener)

    # Chosen to stay above the errors that simulation measures; docs/accuracy.md has the method.
    ERROR_GUIDE = Record(
        Quantity(
            "finite_error_guide",
            r"\varepsilon",
            (p + 3 * batches) / (4 * p * (p - batches))
            + batches * b**2 * (p + batches * b) / (8 * p**2 * (p - b) ** 2)
            + 3 * b / (5 * batches * p * (p - b)),
        ),
        "Guide to the relative error of the finite-size risk, with b the largest batch",
        _APPROXIMATE,
        (p >= b + 20, p >= batches + 20),
    )

    _forms = {
        form: Quantity(form.name, notation, batches * term.value)
        for form, notation, term in (
            (_a, "a", FEATURE_TERM),
            (_e, "e", MIXED_TERM),
            (_f, "f", NOISE_TERM),
        )
    }
    _known = {
        _determinant: Quantity(
            "determinant",
            "",
            substitute(_determinant.definition, _forms),
            stable=(batches * weight) ** 2 * b * _noise / wiener,
        )
    }
    _equal, *_parts = (substitute(part, _forms | _known) for part in (FROM_FORMS.value, _o, _q))
    RISK = Risk(
        Quantity("bmn_finite_risk", r"R_{\mathrm{BMN}}", _equal.definition, _equal.stable),
        "Risk of scaled BMN with m batches of b rows",
        _APPROXIMATE,
        (*ERROR_GUIDE.conditions, WHOLE_BATCH, 50 * ERROR_GUIDE.value <= 1),
        folded=(*_parts, *_forms.values(), weight, wiener, share, ERROR_GUIDE.value),
    )

    INTERPOLATION = Risk(
        Quantity("bmn_finite_interpolation_risk", r"R_{\mathrm{BMN}}", sp.oo),
        "Risk of BMN when m is within 1 of p, or a batch's size is and m is no larger",
        _SMALL_GRAM,
        (NOISY,),
    )
    RECOVERY = Risk(
        Quantity("bmn_finite_noiseless_risk", r"R_{\mathrm{BMN}}", 0),
        "Risk of BMN without noise, when m or a batch's size is at least p",
        derived("since the summaries then span the signal"),
        (NOISELESS,),
    )
