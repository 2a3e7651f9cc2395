"""Named quantities: expressions that keep their name and their authored form until unfolded."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from typing import cast

import sympy as sp
from sympy.core.symbol import Str


def as_written() -> AbstractContextManager[None]:
    """Inside this block SymPy neither reorders nor simplifies, so formulas print as authored."""
    return cast(AbstractContextManager[None], sp.evaluate(False))


class Quantity(sp.Expr):  # type: ignore[misc]
    """A definition with a name for code and a notation for LaTeX.

    `stable` is an equal form for floating point, where the definition would cancel. A quantity
    without notation is always written out for readers.
    """

    is_commutative = True

    def __new__(
        cls, name: str, notation: str, definition: sp.Expr, stable: sp.Expr | None = None
    ) -> "Quantity":
        forms = (definition, definition if stable is None else stable)
        labels = (text if isinstance(text, Str) else Str(text) for text in (name, notation))
        forms_as_sympy = (sp.sympify(form, strict=True) for form in forms)
        return cast(Quantity, sp.Expr.__new__(cls, *labels, *forms_as_sympy))

    @property
    def name(self) -> str:
        return str(self.args[0].name)

    @property
    def notation(self) -> str:
        return str(self.args[1].name)

    @property
    def definition(self) -> sp.Expr:
        return self.args[2]

    @property
    def stable(self) -> sp.Expr:
        return self.args[3]

    def _sympystr(self, _printer: object) -> str:
        return self.name


def unfold(
    expr: sp.Basic,
    *,
    keep: Callable[[Quantity], bool] = lambda _: False,
    stable: bool = False,
) -> sp.Basic:
    """Write out the quantities that `keep` does not hold back.

    The result is evaluated as usual, or left in its authored form inside `as_written`.
    """
    if isinstance(expr, Quantity):
        form = expr.stable if stable else expr.definition
        return expr if keep(expr) else unfold(form, keep=keep, stable=stable)
    if not expr.args or isinstance(expr, sp.CRootOf):
        return expr
    return expr.func(*(unfold(argument, keep=keep, stable=stable) for argument in expr.args))


def quantities(*exprs: sp.Basic, stable: bool = False) -> list[Quantity]:
    """The quantities that the expressions use, each listed after those it is made of."""
    found: dict[Quantity, None] = {}

    def visit(node: sp.Basic) -> None:
        if not isinstance(node, Quantity):
            for argument in node.args:
                visit(argument)
        elif node not in found:
            visit(node.stable if stable else node.definition)
            found[node] = None

    for expr in exprs:
        visit(expr)
    return list(found)


def substitute(expr: sp.Basic, replacements: Mapping[sp.Basic, sp.Basic | int]) -> sp.Basic:
    """Replace parts, inside quantities too. Numbers are tidied; the rest keeps its form."""
    if expr in replacements:
        return sp.sympify(replacements[expr], strict=True)
    if not expr.args or isinstance(expr, sp.CRootOf):
        return expr
    arguments = [substitute(argument, replacements) for argument in expr.args]
    if tuple(arguments) == expr.args:
        return expr
    if isinstance(expr, Quantity) and arguments[2].is_Number:
        return arguments[2]
    if expr.is_Mul and sp.S.Zero in arguments:
        return sp.S.Zero
    if expr.is_Add or expr.is_Mul:
        arguments = [argument for argument in arguments if argument != expr.identity]
    with sp.evaluate(all(argument.is_Number for argument in arguments)):
        return expr.func(*arguments)


def unnamed(expr: sp.Basic) -> sp.Basic:
    """The same, with no notation inside: after a substitution, the old one would mislead."""
    if isinstance(expr, Quantity):
        return Quantity(expr.name, "", unnamed(expr.definition), unnamed(expr.stable))
    with as_written():
        return expr.func(*map(unnamed, expr.args)) if expr.args else expr
