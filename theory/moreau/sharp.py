"""Moreau envelopes: the limit of a ridge-penalised fit.

The features are isotropic, and the fit minimises the mean loss plus `penalty` times its squared
norm. That it attains the saddle point is supported by simulation, and not proved here.
"""

import sympy as sp

from batchrisk.theory.core.quantity import Quantity, as_written, quantities
from batchrisk.theory.core.record import Source
from batchrisk.theory.moreau.record import Record
from batchrisk.theory.moreau.setting import RIDGE_FIT
from batchrisk.theory.moreau.sources import announced
from batchrisk.theory.moreau.symbols import (
    aligned,
    gamma,
    label_signal,
    lam,
    mean_envelope,
    move_aligned,
    move_power,
    move_stray,
    penalty,
    stray,
    unexplained,
)

SETTING = RIDGE_FIT

_SOURCE = announced(
    " as the sharpness of Theorem 1, in the manner of Thrampoulidis et al. (2018); its form here "
    "is ours, and is supported by simulation"
)
_RIDGE = Source("classical", "The limit of ridge regression, as in arXiv:1903.08560")


def _record(value: Quantity, title: str, source: Source = _SOURCE) -> Record:
    folded = tuple(part for part in reversed(quantities(value.definition)) if part.notation)
    return Record(value, title, source, (penalty > 0,), folded=folded)


with as_written():
    OBJECTIVE = _record(
        Quantity(
            "saddle_objective",
            r"\Phi",
            mean_envelope - gamma * lam * stray**2 + penalty * (aligned**2 + stray**2),
        ),
        "Saddle objective: least in the predictor, greatest in the envelope parameter",
    )
    LAM_SLOPE = Record(
        Quantity("saddle_lam_slope", r"\partial_{\Lambda} \Phi", move_power - gamma * stray**2),
        "Slope of the saddle objective in the envelope parameter",
        _SOURCE,
    )
    ALIGNED_SLOPE = Record(
        Quantity(
            "saddle_aligned_slope",
            r"\partial_{a} \Phi",
            2 * (lam * move_aligned + penalty * aligned),
        ),
        "Slope of the saddle objective in the aligned coefficient",
        _SOURCE,
    )
    STRAY_SLOPE = _record(
        Quantity(
            "saddle_stray_slope",
            r"\partial_{s} \Phi",
            2 * (lam * move_stray - (gamma * lam - penalty) * stray),
        ),
        "Slope of the saddle objective in the rest of the predictor",
    )

    _gap = Quantity("gap", "", 1 - gamma)
    _linear = Quantity("linear", "B", 1 + penalty - gamma, stable=_gap + penalty)
    _root = Quantity("root", "", sp.sqrt(_linear**2 + 4 * gamma * penalty))
    SQUARE_LAM = _record(
        Quantity(
            "square_ridge_lam",
            r"\Lambda^{\star}",
            (_linear + _root) / (2 * gamma),
            stable=(sp.Abs(_linear) + _linear) / (2 * gamma)
            + 2 * penalty / (sp.Abs(_linear) + _root),
        ),
        "Ridge with the square loss: the envelope parameter",
        _RIDGE,
    )
    _lam = SQUARE_LAM.value
    kept = Quantity("kept", r"\theta", _lam / (1 + _lam))
    stray_share = Quantity("stray_share", r"\omega", 1 / (gamma * (1 + _lam) ** 2))
    _inflation = Quantity("inflation", "", 1 / (1 - stray_share), stable=gamma * (1 + _lam) / _root)
    SQUARE_SHRINKAGE = _record(
        Quantity("square_ridge_shrinkage", r"a/a_{\star}", kept / (kept + penalty)),
        "Ridge with the square loss: share of the best coefficients kept",
        _RIDGE,
    )
    SQUARE_TEST = _record(
        Quantity(
            "square_ridge_test_loss",
            "L",
            (unexplained + (penalty * label_signal / (kept + penalty)) ** 2) * _inflation,
        ),
        "Ridge with the square loss: test loss",
        _RIDGE,
    )
    SQUARE_TRAIN = _record(
        Quantity("square_ridge_train_loss", r"\hat{L}", kept**2 * SQUARE_TEST.value),
        "Ridge with the square loss: training loss",
        _RIDGE,
    )
    SQUARE_STRAY = _record(
        Quantity("square_ridge_stray", "s", sp.sqrt(stray_share * SQUARE_TEST.value)),
        "Ridge with the square loss: norm off the label's directions",
        _RIDGE,
    )
