"""Baselines: ridge on the summaries."""

import sympy as sp

from batchrisk.theory.batch import exact
from batchrisk.theory.batch.record import Record, Risk
from batchrisk.theory.batch.setting import RIDGE
from batchrisk.theory.batch.sources import HASTIE
from batchrisk.theory.batch.symbols import NOISY, b, gamma, k, nu, penalty, shortfall, xi
from batchrisk.theory.core.quantity import Quantity, as_written, substitute
from batchrisk.theory.core.record import derived

SETTING = RIDGE

_SOURCE = derived("extending arXiv:1903.08560, which is the classical case b = 1")


def _ordinary(record: Record, title: str) -> Record:
    """The case b = 1, which is classical."""
    value, *folded = (substitute(quantity, {b: 1}) for quantity in (record.value, *record.folded))
    return Risk(
        Quantity(f"ordinary_{value.name}", value.notation, value.definition, value.stable),
        title,
        HASTIE,
        (*record.conditions, sp.Eq(b, 1)),
        folded=tuple(folded),
    )


with as_written():
    _linear = Quantity("linear", "", gamma * b + penalty - 1, stable=penalty - shortfall)
    _root_gap = Quantity("root_gap", "", sp.sqrt(_linear**2 + 4 * penalty))
    KAPPA = Record(
        Quantity(
            "ridge_effective_penalty",
            r"\kappa",
            (_linear + _root_gap) / 2,
            stable=(sp.Abs(_linear) + _linear) / 2 + 2 * penalty / (sp.Abs(_linear) + _root_gap),
        ),
        "Effective penalty of ridge",
        HASTIE,
        (penalty > 0,),
    )
    kappa = KAPPA.value
    _denominator = Quantity("denominator", "", 1 + kappa + k)
    overlap = Quantity("o", "o", b / _denominator)
    freedom = Quantity("f", r"\phi", gamma * b / (1 + kappa) ** 2)

    _miss = Quantity("miss", "", 1 - overlap, stable=(kappa - (b - 1) * (1 - xi)) / _denominator)
    _loss = Quantity(
        "loss",
        "",
        b / xi - 2 * b * overlap + (1 + k) * overlap**2,
        stable=(nu * b + (overlap * kappa) ** 2) / (1 + k),
    )
    _inflation = Quantity(
        "inflation", "", freedom / (1 - freedom), stable=gamma * b / ((1 + kappa) * _root_gap)
    )
    RISK = Risk(
        Quantity("ridge_risk", r"R_{\mathrm{ridge}}", _miss**2 + _inflation * _loss),
        "Risk of ridge; without a penalty it is BMN",
        _SOURCE,
        (penalty > 0,),
        infinite=b,
        folded=(kappa, overlap, freedom),
    )

    BEST_PENALTY = Record(
        Quantity("ridge_best_penalty", r"\lambda^{\star}", gamma * b * nu + (b - 1) * (1 - xi)),
        "Best penalty for ridge",
        _SOURCE,
    )
    best_kappa = substitute(kappa, {penalty: BEST_PENALTY.value})
    TUNED_RISK = Risk(
        Quantity(
            "tuned_ridge_risk",
            r"R_{\mathrm{ridge}}^{\star}",
            1 - b / (1 + best_kappa + k),
            stable=gamma * b * (nu + best_kappa / (1 + best_kappa)) / (1 + best_kappa + k),
        ),
        "Risk of ridge at its best penalty",
        _SOURCE,
        (NOISY,),
        infinite=b,
        stated_limit=exact.TUNED_LARGE_BATCH.value,
        folded=(best_kappa, BEST_PENALTY.value),
    )

    ORDINARY_RISK = _ordinary(RISK, "Risk of ordinary ridge")
    ORDINARY_TUNED_RISK = _ordinary(TUNED_RISK, "Risk of ordinary ridge at its best penalty")
