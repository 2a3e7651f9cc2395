"""A result holds on a domain, and a step that uses it has to stay there."""

from collections.abc import Mapping

import sympy as sp

from batchrisk.derivations.engine import claims
from batchrisk.derivations.engine.argument import outermost
from batchrisk.derivations.render.layout import arrange
from batchrisk.theory.batch.symbols import SNR_FROM_XI, gamma, n, p, snr
from batchrisk.theory.core.quantity import Quantity, unfold
from batchrisk.theory.parameters import PARAMETERS

Domains = Mapping[Quantity, tuple[sp.Rel, ...]]

_LINKS = (sp.Eq(snr, SNR_FROM_XI), sp.Eq(gamma, p / n))


def inherited_conditions(claim: claims.Claim, domains: Domains) -> tuple[sp.Rel, ...]:
    """The conditions of what the claim uses, at the values that it puts in."""
    moved, put_in = (), {}
    if isinstance(claim, claims.Substitution):
        moved, put_in = _conditions_of((claim.expr,), domains), dict(claim.pairs)
    elif isinstance(claim, claims.Solution):
        moved, put_in = _conditions_of((claim.expr,), domains), {claim.unknown: claim.value}
    ranges = [
        sp.Rel(symbol, limit, relation, evaluate=False)
        for symbol in put_in
        if symbol.name in PARAMETERS
        for relation, limit in PARAMETERS[symbol.name].bounds
    ]
    others = (*put_in.values(), claim.value) if put_in else (*claim.inputs, claim.value)
    found = list(_conditions_of(others, domains))
    values = {symbol: claims.plain(value) for symbol, value in put_in.items()}
    for condition in (*moved, *ranges):
        sides = (unfold(side).xreplace(values) for side in condition.args)
        there = condition.func(*sides)
        if there is sp.false:
            where = ", ".join(f"{symbol} = {value}" for symbol, value in values.items())
            needed = f"{unfold(condition.lhs)} {condition.rel_op} {unfold(condition.rhs)}"
            raise ValueError(f"this step needs {needed}, which fails at {where}")
        found += [] if there is sp.true else [arrange(there)]
    return tuple(found)


def model_links(claim: claims.Claim) -> tuple[sp.Rel, ...]:
    """The model's equations between the symbols of a claim, which are otherwise independent."""
    symbols = set().union(*(part.free_symbols for part in (*claim.inputs, claim.value)))
    return tuple(link for link in _LINKS if link.free_symbols <= symbols)


def _conditions_of(exprs: tuple[sp.Basic, ...], domains: Domains) -> tuple[sp.Rel, ...]:
    found: list[sp.Rel] = []
    for quantity in outermost(*exprs):
        found += (
            domains[quantity]
            if quantity in domains
            else _conditions_of((quantity.definition,), domains)
        )
    return tuple(found)
