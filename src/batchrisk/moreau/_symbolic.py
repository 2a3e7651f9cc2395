"""A closed form as SymPy, as rows of text and as LaTeX."""

from itertools import combinations

import sympy as sp

from batchrisk.derivations.moreau.losses import whole_loss
from batchrisk.derivations.moreau.minimise import Regime, in_predictions, solved
from batchrisk.derivations.moreau.piecewise import Spline, read_loss
from batchrisk.derivations.render.latex import to_latex
from batchrisk.derivations.render.layout import arrange
from batchrisk.derivations.render.text import to_text
from batchrisk.numerics.moreau.formula_loss import SYMBOLS
from batchrisk.numerics.moreau.loss import Records
from batchrisk.numerics.moreau.losses import is_formula, loss_from
from batchrisk.theory.moreau.symbols import lam, y, yhat


def closed_form_parts(
    loss: sp.Expr | str,
) -> tuple[sp.Expr, sp.Expr, bool, tuple[tuple[str, str, str], ...], str]:
    expr = _expression(loss)
    _require_distinct(expr.free_symbols | {y, lam})
    spline, found = solved(expr)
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


def _expression(loss: sp.Expr | str) -> sp.Expr:
    if is_formula(loss):
        return read_loss(loss)
    named = loss_from(loss)
    if not isinstance(named.value_of, Records):
        raise ValueError(
            f"the {named.name} envelope has no closed form; `envelope` gives its values"
        )
    return whole_loss(named.value_of.names)


def _own_symbols(loss: sp.Expr | str) -> dict[sp.Symbol, sp.Symbol]:
    """Ours back to the user's. Whoever made yhat without assumptions makes the others so too."""
    own = {} if isinstance(loss, str) else {symbol.name: symbol for symbol in loss.free_symbols}
    if own.get(yhat.name) == sp.Symbol(yhat.name):
        own = {name: sp.Symbol(name) for name in SYMBOLS} | own
    return {ours: own[name] for name, ours in SYMBOLS.items() if name in own}


def _require_distinct(symbols: set[sp.Symbol]) -> None:
    for first, second in combinations(sorted(symbols, key=str), 2):
        if to_latex(first) == to_latex(second):
            raise ValueError(f"{first} and {second} would both print as {to_latex(first)}")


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
    openings = [r"\text{if } ", *[r"\text{else if } "] * (len(found) - 2), ""]
    lines = " \\\\\n".join(
        f"  {to_latex(arrange(value))} & {opening}{_where(spline, regime, latex=True)}"
        for opening, regime, value in zip(openings, found, part, strict=True)
    )
    return f"\\begin{{cases}}\n{lines}\n\\end{{cases}}"
