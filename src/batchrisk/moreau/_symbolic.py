"""The part of `closed_form` and `envelope` that needs SymPy."""

from functools import lru_cache
from itertools import combinations

import numpy as np
import sympy as sp

from batchrisk.derivations.moreau.losses import whole_loss
from batchrisk.derivations.moreau.minimise import Regime, in_predictions, regimes
from batchrisk.derivations.moreau.piecewise import Spline, convex_spline, read_loss
from batchrisk.derivations.render.latex import to_latex
from batchrisk.derivations.render.layout import arrange
from batchrisk.derivations.render.text import to_text
from batchrisk.numerics.formulas.compiled import Floats
from batchrisk.numerics.formulas.points import Points, count, select
from batchrisk.numerics.inputs.names import match_name
from batchrisk.numerics.moreau.losses import LOSSES, is_formula, require_binary
from batchrisk.theory.moreau.symbols import c, lam, q, y, yhat

_SYMBOLS = {symbol.name: symbol for symbol in (yhat, y, lam, c, q)}


def closed_form_parts(
    loss: sp.Expr | str,
) -> tuple[sp.Expr, sp.Expr, bool, tuple[tuple[str, str, str], ...], str]:
    expr = _expression(loss)
    _require_distinct(expr.free_symbols | {y, lam})
    spline, found = _solved(expr)
    conditions = [
        sp.true if regime.high.is_infinite else sp.Le(spline.argument, regime.high)
        for regime in found
    ]
    cases = list(zip(*(in_predictions(spline, regime) for regime in found), strict=True))
    envelope, prox = (sp.Piecewise(*zip(part, conditions, strict=True)) for part in cases)
    rows = tuple(
        (_where(spline, regime, latex=False), to_text(arrange(value)), to_text(arrange(minimiser)))
        for regime, value, minimiser in zip(found, *cases, strict=True)
    )
    equations = ", \\\\\n".join(
        f"{name} &= {_by_cases(spline, found, part)}"
        for name, part in zip((r"f_{\Lambda}", r"\mathrm{prox}"), cases, strict=True)
    )
    latex = f"\\begin{{aligned}}\n{equations}\n\\end{{aligned}}"
    theirs = _own_symbols(loss)
    return envelope.xreplace(theirs), prox.xreplace(theirs), spline.on_margin, rows, latex


def values(kind: str, loss: sp.Expr | str, points: Points) -> Floats:
    """The closed form's values, each regime evaluated only where it applies."""
    expr = read_loss(loss)
    spline, found = _solved(expr)
    needed = {symbol.name for symbol in expr.free_symbols} | {"yhat", "y", "lam"}
    if missing := sorted(needed - points.keys()):
        raise ValueError(
            f"the loss needs a value for {', '.join(missing)}; only c and q can be passed"
        )
    if unused := sorted(points.keys() - needed):
        raise ValueError(f"the loss does not use {', '.join(unused)}")
    if spline.on_margin:
        require_binary(points["y"], "a loss of y*yhat")

    def at(expr: sp.Expr, where: Points) -> Floats:
        function = sp.lambdify([_SYMBOLS[name] for name in where], expr, "numpy")
        with np.errstate(over="ignore", invalid="ignore"):
            return np.broadcast_to(np.asarray(function(*where.values()), float), count(where))

    result, pending = np.full(count(points), np.nan), np.ones(count(points), dtype=bool)
    argument = at(spline.argument, points)
    for regime in found:
        here = pending & (argument <= at(regime.high, points))
        envelope, prox = in_predictions(spline, regime)
        result[here] = at(prox if kind == "prox" else envelope, select(points, here))
        pending &= ~here
    return result


def _expression(loss: sp.Expr | str) -> sp.Expr:
    if is_formula(loss):
        return read_loss(loss)
    name = match_name("loss", loss, LOSSES)
    if name == "logistic":
        raise ValueError("the logistic envelope has no closed form; `envelope` gives its values")
    return whole_loss(name.replace("-", "_"))


def _own_symbols(loss: sp.Expr | str) -> dict[sp.Symbol, sp.Symbol]:
    """Ours back to the user's. Whoever made yhat without assumptions makes the others so too."""
    own = {} if isinstance(loss, str) else {symbol.name: symbol for symbol in loss.free_symbols}
    if own.get(yhat.name) == sp.Symbol(yhat.name):
        own = {name: sp.Symbol(name) for name in _SYMBOLS} | own
    return {ours: own[name] for name, ours in _SYMBOLS.items() if name in own}


def _require_distinct(symbols: set[sp.Symbol]) -> None:
    for first, second in combinations(sorted(symbols, key=str), 2):
        if to_latex(first) == to_latex(second):
            raise ValueError(f"{first} and {second} would both print as {to_latex(first)}")


@lru_cache(maxsize=64)
def _solved(loss: sp.Expr) -> tuple[Spline, list[Regime]]:
    spline = convex_spline(loss)
    return spline, regimes(spline)


def _where(spline: Spline, regime: Regime, *, latex: bool) -> str:
    if regime.high.is_infinite:
        only = len(spline.pieces) == 1
        word = "everywhere" if only else "otherwise"
        return rf"\text{{{word}}}" if latex else word
    show, relation = (to_latex, r"\leq") if latex else (to_text, "<=")
    return f"{show(arrange(spline.argument))} {relation} {show(arrange(regime.high))}"


def _by_cases(spline: Spline, found: list[Regime], part: tuple[sp.Expr, ...]) -> str:
    if len(found) == 1:
        return to_latex(arrange(part[0]))
    lines = " \\\\\n".join(
        rf"  {to_latex(arrange(value))} & "
        + (r"\text{else if } " if index else r"\text{if } ") * (index < len(found) - 1)
        + _where(spline, regime, latex=True)
        for index, (regime, value) in enumerate(zip(found, part, strict=True))
    )
    return f"\\begin{{cases}}\n{lines}\n\\end{{cases}}"
