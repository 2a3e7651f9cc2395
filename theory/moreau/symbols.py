"""The symbols of the Moreau envelope theory, and the shorthands built from them."""

import sympy as sp

from batchrisk.theory.quantity import Quantity, as_written
from batchrisk.theory.symbols import SYMBOLS


def _named(names: str) -> list[sp.Symbol]:
    return [SYMBOLS[name] for name in names.split()]


gamma, penalty, n = _named("gamma penalty n")
yhat, y, margin, lam, c, q, push = _named("yhat y margin lam c q push")
train_loss, complexity, surrogate_error = _named("train_loss complexity surrogate_error")
eps, delta, tau, vc_dimension = _named("eps delta tau vc_dimension")
indices, features, lipschitz, smoothness = _named("indices features lipschitz smoothness")
weight_norm, reference_norm, reference_loss = _named("weight_norm reference_norm reference_loss")
tail_trace, tail_top = _named("tail_trace tail_top")
tail_variance, tail_squares = _named("tail_variance tail_squares")
label_floor, eighth_moment, unexplained = _named("label_floor eighth_moment unexplained")
label_signal, signal_error, offset_error = _named("label_signal signal_error offset_error")
aligned, stray, mean_envelope = _named("aligned stray mean_envelope")
move_power, move_aligned, move_stray = _named("move_power move_aligned move_stray")

with as_written():
    r = Quantity("residual", "r", yhat - y)
    m = Quantity("violation", "m", 1 - margin)
