"""The envelope of a convex quadratic spline, found by minimising."""

from dataclasses import dataclass
from functools import lru_cache

import sympy as sp

from batchrisk.derivations.moreau.piecewise import Piece, Spline, convex_spline, sign_of, z
from batchrisk.theory.moreau.symbols import lam, y, yhat


@dataclass(frozen=True)
class Regime:
    """Up to `high`, and from the regime before it, the minimiser is `prox`. All are in `z`."""

    high: sp.Expr
    prox: sp.Expr
    envelope: sp.Expr


@lru_cache(maxsize=64)
def solved(loss: sp.Expr) -> tuple[Spline, list[Regime]]:
    spline = convex_spline(loss)
    return spline, _regimes(spline)


def _regimes(spline: Spline) -> list[Regime]:
    """The objective is strictly convex, so the minimiser is where zero is among its slopes."""
    found = []
    for piece, following in zip(spline.pieces, [*spline.pieces[1:], None], strict=True):
        u = sp.Dummy("u", real=True)
        (stationary,) = sp.solve(_objective(piece, u).diff(u), u)
        kink = piece.high
        found.append(_regime(piece, stationary, _reaching(piece, kink)))
        if following is not None and sign_of(following.slope(kink) - piece.slope(kink)) > 0:
            found.append(_regime(piece, kink, _reaching(following, kink)))
    return found


def in_predictions(spline: Spline, regime: Regime) -> tuple[sp.Expr, sp.Expr]:
    """The regime's envelope and prox in terms of yhat and y."""
    move = sp.factor(regime.prox - z) * (-y if spline.on_margin else 1)
    envelope, prox = (
        part.xreplace({z: spline.argument}) for part in (regime.envelope, yhat + move)
    )
    return envelope, min(prox, sp.expand(prox), key=sp.count_ops)


def _objective(piece: Piece, u: sp.Expr) -> sp.Expr:
    return piece.value.subs(z, u) + lam * (u - z) ** 2


def _reaching(piece: Piece, u: sp.Expr) -> sp.Expr:
    """The z for which this piece's stationary point is u."""
    return u if u.is_infinite else sp.expand(u + piece.slope(u) / (2 * lam))


def _regime(piece: Piece, prox: sp.Expr, high: sp.Expr) -> Regime:
    value = _objective(piece, prox)
    # Factored, a quadratic keeps its digits near its zero; a line reads better as a sum.
    is_line = sp.cancel(value.diff(z, 2)) == 0
    return Regime(high, prox, sp.collect(sp.expand(value), z) if is_line else sp.factor(value))
