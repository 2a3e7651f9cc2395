"""`Formula`, `formula` and `formulas`."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from types import MappingProxyType
from typing import Any

import mpmath
import sympy as sp

from batchrisk._display import Table
from batchrisk._types import Numbers
from batchrisk.derivations.engine.argument import Argument
from batchrisk.derivations.engine.equality import compare_with
from batchrisk.derivations.render.document import escape, standalone
from batchrisk.derivations.render.latex import domain_latex, record_latex
from batchrisk.derivations.render.renaming import checked_names
from batchrisk.derivations.render.sheet import sheet
from batchrisk.derivations.render.text import domain_text, record_text
from batchrisk.numerics.formulas.compiled import Compiled
from batchrisk.numerics.formulas.generated import FORMULAS
from batchrisk.numerics.formulas.points import evaluate, require
from batchrisk.numerics.formulas.precise import MAX_DIGITS, exact_noise, exact_number, precise
from batchrisk.numerics.formulas.user_formula import compile_checked
from batchrisk.numerics.inputs.checks import checked, whole_number
from batchrisk.numerics.inputs.names import match_name
from batchrisk.numerics.inputs.problem import NOISE_ARGUMENTS, noise_level, the_noise_argument
from batchrisk.numerics.inputs.shapes import flatten, restore
from batchrisk.theory.catalogue import RECORDS
from batchrisk.theory.core.record import Record
from batchrisk.theory.core.status import status_label
from batchrisk.theory.parameters import PARAMETERS

_NOISE = ("xi", "snr")


@dataclass(frozen=True, repr=False)
class Formula:
    """One result in one regime: a SymPy expression, with its numeric function.

    Call it with its `parameters` by keyword, and the noise as one of `snr`, `snr_db` and `xi`.
    """

    _record: Record
    _compiled: Compiled = field(compare=False)
    _own_argument: Argument | None = field(default=None, compare=False)

    @property
    def name(self) -> str:
        return self._record.name

    @property
    def title(self) -> str:
        return self._record.title

    @property
    def expr(self) -> sp.Expr:
        """Plain SymPy, in the symbols of `batchrisk.symbols`."""
        return self._record.expr

    @property
    def parameters(self) -> tuple[str, ...]:
        return self._record.parameters

    @property
    def domain(self) -> str:
        return domain_text(self._record)

    @property
    def status(self) -> str:
        """One of "published" (and then reconstructed), "classical", "derived", "approximate"."""
        return self._record.source.status

    @property
    def source(self) -> str:
        return self._record.source.citation

    def latex(self, *, names: Mapping[str, str] | None = None) -> str:
        r"""An equation for display mode. `names` renames symbols, as in `{"gamma": r"\delta"}`."""
        return record_latex(self._record, checked_names(names, [self._record.value]))

    def equals(self, other: Any) -> bool:
        """Whether text or a SymPy expression is this formula throughout its domain.

        True is a proof, unless a warning says that it was only checked numerically.
        """
        verdict = compare_with(self._record, other.expr if isinstance(other, Formula) else other)
        if verdict.outcome == "undecided":
            raise ValueError(f"whether this equals {self.name} is {verdict}")
        if verdict.outcome == "checked":
            warnings.warn(f"equality with {self.name} was not proved, only {verdict}", stacklevel=2)
        return verdict.ok

    def __reduce__(self) -> tuple[Any, ...]:
        # Functions generated at run time do not pickle, so the record travels instead.
        if FORMULAS.get(self.name) is self._compiled:
            return formula, (self.name,)
        return _rebuilt, (self._record, self._own_argument)

    def __call__(self, **arguments: Any) -> Numbers:
        given = self._complete(arguments)
        arrays = {
            name: checked(name, given[name], infinite=name == str(self._record.infinite))
            for name in self.parameters
            if name not in _NOISE
        }
        if self._has_noise:
            arrays |= noise_level(*map(given.get, NOISE_ARGUMENTS))
        shape, points = flatten(arrays)
        require(self._compiled, points)
        return restore(evaluate(self._compiled, points), shape)

    def precise(self, digits: int = 50, **arguments: Any) -> mpmath.mpf:
        """The value to `digits` digits, which `mpmath.nstr(value, digits)` prints in full.

        Give decimals as text: the float 1.7 is not exactly 1.7.
        """
        if whole_number("digits", digits, at_least=1) > MAX_DIGITS:
            raise ValueError(f"digits = {digits} is out of range: it must be at most {MAX_DIGITS}")
        given = self._complete(arguments)
        point = {
            name: exact_number(name, given[name]) for name in self.parameters if name not in _NOISE
        }
        if self._has_noise:
            point |= exact_noise(*the_noise_argument(given))
        return precise(self._record, int(digits), point)

    @property
    def _has_noise(self) -> bool:
        return any(name in _NOISE for name in self.parameters)

    def _complete(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """The arguments with defaults filled in, if none is unknown or missing."""
        own = [name for name in self.parameters if name not in _NOISE]
        accepted = own + list(NOISE_ARGUMENTS) * self._has_noise
        if unused := [name for name in arguments if name not in accepted]:
            takes = ", ".join(accepted) or "no arguments"
            raise ValueError(f"{self.name} does not use {', '.join(unused)}; it takes {takes}")
        given = {name: PARAMETERS[name].default for name in own} | arguments
        if missing := [name for name in own if given[name] is None]:
            raise ValueError(f"{self.name} needs {', '.join(missing)}")
        return given

    def __repr__(self) -> str:
        return f"<Formula {self.name}({', '.join(self.parameters)}), {status_label(self.status)}>"

    def __str__(self) -> str:
        notes = [
            f"For {self.domain}.",
            f"Status: {status_label(self.status)}. Source: {self.source}.",
        ]
        return Table(f"{self.title}\n\n{record_text(self._record)}", [], notes=notes).text()

    def _repr_latex_(self) -> str:
        domain = r",\ ".join(
            [*domain_latex(self._record), rf"\text{{{escape(status_label(self.status))}}}"]
        )
        return rf"$$\begin{{gathered}}{self.latex()}\\ \scriptstyle {domain}\end{{gathered}}$$"


def _rebuilt(record: Record, argument: Argument | None) -> Formula:
    return Formula(record, compile_checked(record), argument)


@cache
def formulas() -> Mapping[str, Formula]:
    """Every formula, by name."""
    return MappingProxyType({name: Formula(RECORDS[name], FORMULAS[name]) for name in RECORDS})


def formula(name: str) -> Formula:
    """The formula of this name.

    >>> formula("bmn_risk")(gamma=2, snr=4)
    0.75
    """
    return formulas()[match_name("formula", name, formulas())]


def formula_sheet(chosen: list[Formula], whole_document: bool, names: Mapping[str, str]) -> str:
    records = [entry._record for entry in chosen]
    body = sheet(records, checked_names(names, [record.value for record in records]))
    return standalone("batchrisk: formulas", body) if whole_document else body
