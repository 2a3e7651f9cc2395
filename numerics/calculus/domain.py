"""The parameters of a tree's formula, with the ranges and conditions that its stages give them."""

from dataclasses import replace

import sympy as sp

from batchrisk.derivations.render.notation import name_latex
from batchrisk.numerics.estimators.expressions import expression
from batchrisk.numerics.estimators.stages import BEST, Estimator
from batchrisk.numerics.estimators.trees import parameters, slots
from batchrisk.theory.batch.symbols import SNR_FROM_XI, gamma, nu, xi
from batchrisk.theory.core.parameter import Parameter
from batchrisk.theory.core.symbols import symbol_for
from batchrisk.theory.parameters import PARAMETERS

# These are written as in the named formulas, and have the same symbols.
_FAMILIAR = {
    "b": replace(PARAMETERS["b"], at_least=None, above=0, default=None),
    "workers": replace(PARAMETERS["workers"], at_least=None, above=0, whole=False),
    "penalty": PARAMETERS["penalty"],
}


def table_for(tree: Estimator) -> tuple[Parameter, ...]:
    """A parameter that is a whole argument has that argument's range."""
    own = []
    for name in parameters(tree):
        plain = _FAMILIAR.get(
            name, Parameter(name, name_latex(name), "a parameter of the estimator")
        )
        uses = (slot for _, slot, argument in slots(tree) if argument == name)
        own.append(replace(next(uses, plain), name=name, latex=plain.latex))
    return (PARAMETERS["gamma"], *own, PARAMETERS["xi"])


def formula_symbols(table: tuple[Parameter, ...]) -> dict[sp.Symbol, sp.Expr]:
    """What each symbol of the tree's arguments is in its formula."""
    known = {parameter.name: symbol_for(parameter) for parameter in table}
    known |= {"gamma": gamma, "xi": xi, "nu": nu, "snr": SNR_FROM_XI}
    return {sp.Symbol(name, real=True): value for name, value in known.items()}


def range_conditions(tree: Estimator, table: tuple[Parameter, ...]) -> list[sp.Rel]:
    """What the arguments must meet, beyond the parameters' own ranges."""
    symbols, ranges = formula_symbols(table), {parameter.name: parameter for parameter in table}
    found = []
    for _, slot, argument in slots(tree):
        if argument == BEST or not isinstance(argument, str):
            continue
        value, own = expression(argument).xreplace(symbols), ranges.get(argument)
        bounds = [bound for bound in slot.bounds if not own or bound not in own.bounds]
        found += [sp.Rel(value, limit, relation) for relation, limit in bounds]
        if slot.whole and not (own and own.whole):
            found.append(sp.Eq(value, sp.floor(value)))
    if sp.false in found:
        raise ValueError(f"no values of its parameters put the arguments of {tree} in their ranges")
    return [condition for condition in found if condition is not sp.true]


def unbounded_parameter(tree: Estimator, table: tuple[Parameter, ...]) -> sp.Symbol | None:
    """The first parameter that may be infinite, because it only counts the members of bags."""
    for parameter in table:
        uses = [
            (stage, slot) for stage, slot, argument in slots(tree) if argument == parameter.name
        ]
        if uses and all(slot.name == stage.unbounded for stage, slot in uses):
            return symbol_for(parameter)
    return None
