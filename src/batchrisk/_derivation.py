"""`derive`, and `Working` for derivations of one's own."""

import re
import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp

from batchrisk._display import Table, Tabulated
from batchrisk._formula import Formula, formula
from batchrisk.derivations import argument, claims, steps
from batchrisk.derivations.catalogue import argument_for, lemmas_of
from batchrisk.derivations.parsing import SHORTHANDS, parse
from batchrisk.derivations.render.appendix import appendix
from batchrisk.derivations.render.document import standalone as as_document
from batchrisk.derivations.render.equations import Notation, equation, shorthands
from batchrisk.derivations.render.layout import arrange
from batchrisk.derivations.render.lines import display
from batchrisk.derivations.render.renaming import checked_names, name_latex
from batchrisk.derivations.render.sheet import model_paragraph, status_legend
from batchrisk.derivations.render.terminal import argument_text, step_text
from batchrisk.theory.quantity import quantities
from batchrisk.theory.symbols import SYMBOLS

_VERDICTS = r"""Each step ends with its verdict. \emph{Proved symbolically} is exact algebra, valid
wherever both sides are defined. \emph{Checked numerically} is a test at high precision, and not a
proof. \emph{Assumed} is a probability theorem, taken from the source cited. The machine checks each
equation and that the steps connect; it does not check the sentences that tie them to the model."""


@dataclass(frozen=True, repr=False)
class Step:
    """One step: its `reason`, its `result`, and the machine's `verdict` with its evidence."""

    _step: steps.Step

    @property
    def reason(self) -> str:
        return self._step.reason

    @property
    def result(self) -> sp.Expr:
        return claims.plain(self._step.claim.value)

    @property
    def verdict(self) -> str:
        """One of "proved", "checked" (numerically), "assumed", "undecided" and "failed"."""
        return self._step.verdict.outcome

    @property
    def evidence(self) -> str:
        """The number of points, the citation, or the counterexample."""
        return str(self._step.verdict)

    def __repr__(self) -> str:
        return step_text(self._step)


@dataclass(frozen=True)
class DerivationCheck(Tabulated):
    """`ok` if every step holds or is cited, the steps connect, and they end at the formula."""

    ok: bool
    verdicts: tuple[str, ...]
    assumptions: tuple[str, ...]
    problems: tuple[str, ...]

    def _table(self) -> Table:
        rows = [(verdict, self.verdicts.count(verdict)) for verdict in dict.fromkeys(self.verdicts)]
        notes = [
            *(f"Rests on {a}." for a in self.assumptions),
            *(f"Problem: {p}." for p in self.problems),
        ]
        sound = "The derivation holds" if self.verdicts else "The result is stated, not derived"
        return Table(sound if self.ok else "The derivation is not established", rows, notes=notes)


@dataclass(frozen=True, repr=False)
class Derivation:
    """Checked steps from the model to a result. `steps` includes those of its lemmas.

    A definition, a cited theorem or an approximation has no steps, and `statement` says which.
    """

    _argument: argument.Argument

    @property
    def title(self) -> str:
        return self._argument.title

    @property
    def statement(self) -> str:
        return self._argument.statement

    @property
    def steps(self) -> tuple[Step, ...]:
        return tuple(map(Step, argument.all_steps(self._argument)))

    @property
    def result(self) -> sp.Expr:
        own, target = self._argument.steps, self._argument.target
        return target.expr if target and not own else claims.plain(own[-1].claim.value)

    def check(self) -> DerivationCheck:
        problems = argument.problems(self._argument)
        verdicts = tuple(step.verdict for step in self.steps)
        return DerivationCheck(
            not problems, verdicts, argument.assumptions(self._argument), problems
        )

    def latex(self, *, standalone: bool = False, names: Mapping[str, str] | None = None) -> str:
        """A fragment that needs amsmath, amssymb and graphicx, or a whole document."""
        return export([self], standalone, names)

    def __repr__(self) -> str:
        return f"<Derivation {self.title!r}, {len(self.steps)} steps>"

    def __str__(self) -> str:
        return argument_text(self._argument)

    def _repr_latex_(self) -> str:
        show, rows = Notation(latex=True, names={}), []
        records = {part.target.value for part in self._argument.in_order() if part.target}
        defined = set(records)
        for step in argument.all_steps(self._argument):
            verdict = step.verdict.outcome + f" at {step.verdict.points} points" * (
                step.verdict.outcome == "checked"
            )
            rows += [
                *_text_rows(step.reason),
                rf"\quad {_unscaled(display(equation(step, show), show))}"
                rf" \qquad \textit{{{verdict}}}",
            ]
            for quantity in shorthands(step, defined):
                defined.add(quantity)
                rows.append(
                    rf"\quad \text{{where }} {show(quantity)} = {show(quantity.definition)}"
                )
        closing = [self.statement, *(f"Rests on {a}." for a in self.check().assumptions)]
        closing += [f"NOT ESTABLISHED: {problem}" for problem in self.check().problems]
        rows = [
            *_text_rows(self.title),
            *rows,
            *(row for text in closing for row in _text_rows(text)),
        ]
        return (
            "$$\\begin{array}{l}\n\\displaystyle "
            + " \\\\[4pt]\n\\displaystyle ".join(rows)
            + "\n\\end{array}$$"
        )


def _text_rows(text: str) -> list[str]:
    """MathJax has no escapes for these characters inside text, so they become spaces."""
    safe = re.sub(r"[\\{}$%&#<>]", " ", text)
    return [rf"\text{{{line}}}" for line in textwrap.wrap(safe, 90)]


def _unscaled(latex: str) -> str:
    return re.sub(r"(?s)^\\resizebox.*?\\displaystyle(.*)\$\}$", r"\1", latex)


class Working(steps.Working):
    """A derivation of your own, written one step at a time and closed by `conclude`.

    Each step takes a sentence of reason, what it starts from, and the value that you claim; it
    returns that result, for use in later steps. Expressions are SymPy or text, and text may use
    earlier results by their `name`. A formula such as `br.formula("bmn_risk")` may be used too,
    and brings its own derivation. `where` lists conditions beyond the symbols' own ranges.

    >>> w = Working("Min-norm, shrunk", where=["gamma > 1"])
    >>> risk = w.substitute("Take b = 1.", formula("sbmn_risk"), {"b": 1},
    ...                     "1 - 1/gamma + (1 - xi)*(gamma - 1 + xi)/(gamma*(gamma - 1))", name="R")
    >>> w.conclude().check().ok
    True
    """

    def __init__(self, title: str, *, where: Iterable[Any] = ()) -> None:
        self._title = str(title)
        self._lemmas: dict[str, argument.Argument] = {}
        self._known: dict[str, sp.Expr] = {**SYMBOLS, **SHORTHANDS}
        super().__init__(self._conditions_from(where))

    def define(self, name: str, value: Any) -> sp.Expr:
        """A shorthand, which needs no check."""
        return self._remember(name, super().define(name, value))

    def conclude(self, equals: Formula | str | None = None) -> Derivation:
        """The derivation so far. With `equals`, its last step has to give that formula."""
        if not self._steps:
            raise ValueError("a derivation needs at least one step")
        target = equals if isinstance(equals, Formula | None) else formula(equals)
        own = tuple(self._steps)
        lemmas = {id(lemma): lemma for lemma in (*lemmas_of(own), *self._lemmas.values())}
        record = None if target is None else target._record
        return Derivation(
            argument.Argument(self._title, own, record, tuple(lemmas.values()), from_user=True)
        )

    def _read(self, value: Any) -> sp.Basic:
        if isinstance(value, Formula):
            self._lemmas[value.name] = derive(value)._argument
            return value._record.value
        # A SymPy symbol is ours if it has a parameter's name, and never stands for a result.
        symbols = (
            self._known
            if isinstance(value, str)
            else {n: s for n, s in self._known.items() if s.is_Symbol}
        )
        expr = parse(value, symbols, others=True)
        self._known = {symbol.name: symbol for symbol in expr.free_symbols} | self._known
        return arrange(expr)

    def _conditions_from(self, values: Iterable[Any]) -> tuple[sp.Rel, ...]:
        conditions = [
            self._read(value) for value in ([values] if isinstance(values, str) else values)
        ]
        # SymPy settles a condition such as gamma > 0 at once, from the symbol's own range.
        for condition in conditions:
            if condition is not sp.true and not condition.is_Relational:
                raise ValueError(
                    f"{condition} is not a condition that can hold, such as 'gamma*b > 1'"
                )
        return tuple(condition for condition in conditions if condition is not sp.true)

    def _names(self, name: str) -> tuple[str, str]:
        return name, name and name_latex(name)

    def _variable(self, variable: Any) -> sp.Symbol:
        if variable.symbol.name in SYMBOLS:
            raise ValueError(
                f"{variable.symbol} is a parameter; give the random variable another name"
            )
        return self._remember(variable.symbol.name, super()._variable(variable))

    def _adopt(self, step: steps.Step) -> steps.Step:
        # No record states this derivation's domain, so each step shows all of its conditions.
        provisos = (*step.conditions, *step.provisos)
        step = replace(
            step, reason=str(step.reason), conditions=(), provisos=provisos, from_user=True
        )
        self._remember(step.name, step.result)
        return step

    def _remember(self, name: str, value: sp.Expr) -> sp.Expr:
        if name:
            self._known[name] = value
        return value


def derive(result: str | Formula) -> Derivation:
    """The derivation of a formula, given by name or as itself.

    >>> derive("wiener_coefficient").check().verdicts
    ('proved', 'proved')
    """
    found = result if isinstance(result, Formula) else formula(result)
    return Derivation(found._own_argument or argument_for(found.name))


def export(
    chosen: list[Derivation],
    whole_document: bool,
    names: Mapping[str, str] | None,
    everything: bool = False,
) -> str:
    arguments = [derivation._argument for derivation in chosen]
    parts = [part for each in arguments for part in each.in_order()]
    all_steps = [step for part in parts for step in part.steps]
    terms = [term for step in all_steps for term in (*step.claim.inputs, step.result)]
    own = [
        *(q.name for q in quantities(*terms)),
        *(s.name for term in terms for s in term.free_symbols),
    ]
    renamed = checked_names(names, own)
    body = appendix(arguments, renamed, by_topic=everything)
    if not whole_document:
        return body
    ours = [part.target for part in parts if part.target and not part.from_user]
    opening = [model_paragraph(renamed) if ours else "", _VERDICTS, status_legend(ours)]
    title = chosen[0].title if len(chosen) == 1 and arguments[0].from_user else "Derivations"
    return as_document(title, "\n\n".join([*filter(None, opening), body]))
