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
from batchrisk.derivations.own.equality import compare_with
from batchrisk.derivations.render.document import Style
from batchrisk.derivations.render.escaping import escape
from batchrisk.derivations.render.latex import domain_latex
from batchrisk.derivations.render.sheet import sheet, snippet
from batchrisk.derivations.render.text import domain_text, record_text
from batchrisk.numerics.calculus.symbolic import composed
from batchrisk.numerics.estimators.choice import is_composition, tree_of
from batchrisk.numerics.estimators.stages import Estimator
from batchrisk.numerics.formulas.calls import call, call_precisely
from batchrisk.numerics.formulas.compiled import Compiled
from batchrisk.numerics.formulas.generated import FORMULAS
from batchrisk.numerics.formulas.user_formula import compile_checked
from batchrisk.numerics.inputs.names import match_name
from batchrisk.theory.catalogue import RECORDS
from batchrisk.theory.core.record import Record
from batchrisk.theory.core.status import status_label


@dataclass(frozen=True, repr=False)
class Formula:
    """One result in one regime: a SymPy expression, with its numeric function.

    Attributes
    ----------
    name, title, domain, source : str
    expr : sympy.Expr
        Plain SymPy, in the symbols of `batchrisk.symbols`.
    parameters : tuple of str
        The keywords of a call.
    status : str
        One of "published" (and then reconstructed), "classical", "derived" and "approximate".

    Examples
    --------
    >>> formula("min_norm_risk").domain
    '0 < xi <= 1, gamma > 1'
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
        return self._record.expr

    @property
    def parameters(self) -> tuple[str, ...]:
        return self._record.parameters

    @property
    def domain(self) -> str:
        return domain_text(self._record)

    @property
    def status(self) -> str:
        return self._record.source.status

    @property
    def source(self) -> str:
        return self._record.source.citation

    def latex(
        self,
        *,
        names: Mapping[str, str] | None = None,
        in_terms_of: str | None = None,
        standalone: bool = False,
        cite: bool = False,
    ) -> str:
        r"""An equation for display mode.

        Parameters
        ----------
        names : dict, optional
            Other LaTeX for symbols, by name.
        in_terms_of : {"snr", "xi", "nu"}, optional
            The measure of noise to write it in.
        standalone, cite : bool
            With either, the equation comes with its setting, domain and source: as a whole
            document, or with `\cite` commands and their BibTeX entries.

        Returns
        -------
        str

        Raises
        ------
        ValueError
            If the formula lacks a name, or a notation is taken or is no notation.

        Examples
        --------
        >>> print(formula("wiener_coefficient").latex(names={"snr": "s"}))
        \xi = \frac{s}{1 + s}
        """
        style = Style(standalone, names, in_terms_of, cite)
        return sheet([self._record], style) if standalone or cite else snippet(self._record, style)

    def equals(self, other: Any) -> bool:
        """Whether text or a SymPy expression is this formula throughout its domain.

        Parameters
        ----------
        other : str, SymPy expression or Formula

        Returns
        -------
        bool
            True is a proof, unless a warning says that it was only checked numerically.

        Raises
        ------
        ValueError
            If `other` cannot be read, or the question stays undecided.

        Examples
        --------
        >>> formula("noise_share").equals("1 - xi")
        True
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
        """The value in floating point, by generated NumPy code.

        Parameters
        ----------
        **arguments : float or array
            The formula's `parameters`, with the noise as one of `snr`, `snr_db` and `xi`.

        Returns
        -------
        float or array
            In the shape that the arguments broadcast to.

        Raises
        ------
        ValueError
            If an argument is missing, unknown, or outside the domain.

        Examples
        --------
        >>> formula("min_norm_risk")(gamma=[2, 3], snr=1).round(3)
        array([1.5  , 1.167])
        """
        value: Numbers = call(self._record, self._compiled, arguments)
        return value

    def precise(self, digits: int = 50, **arguments: Any) -> mpmath.mpf:
        """The value to many digits.

        Parameters
        ----------
        digits : int
            At most 10,000.
        **arguments : number or str
            As for a call, one number each. Give decimals as text: the float 1.7 is not 1.7.

        Returns
        -------
        mpmath.mpf
            `mpmath.nstr(value, digits)` prints it in full.

        Raises
        ------
        ValueError
            If an argument is missing, unknown, or outside the domain.

        Examples
        --------
        >>> mpmath.nstr(formula("min_norm_risk").precise(20, gamma="1.7", snr=1), 20)
        '1.8403361344537815126'
        """
        return call_precisely(self._record, digits, arguments)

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
    """Every formula.

    Returns
    -------
    mapping of str to Formula

    Examples
    --------
    >>> "bmn_risk" in formulas()
    True
    """
    return MappingProxyType({name: Formula(RECORDS[name], FORMULAS[name]) for name in RECORDS})


def formula(name: str | Estimator, *, at: Mapping[str, float] | None = None) -> Formula:
    """The formula of this name, or the limiting risk of a composition.

    Parameters
    ----------
    name : str or Estimator
        A name as `batchrisk list` shows it, or a composition, or its text.
    at : dict, optional
        For a composition: values of gamma, the noise and its parameters, whose regime the formula
        is for. By default it is the regime in which every min-norm fit interpolates.

    Returns
    -------
    Formula

    Raises
    ------
    ValueError
        If there is none; the message suggests the nearest. `NoFormula` names the stage that is in
        a composition's way.

    Examples
    --------
    >>> formula("bmn_risk")(gamma=2, snr=4)
    0.75
    """
    if is_composition(name):
        found = composed(tree_of(name), at)
        return Formula(found.record, found.compiled, found.argument)
    if at is not None:
        raise ValueError("at chooses the regime of a composition; a named formula has only one")
    return formulas()[match_name("formula", name, formulas())]
