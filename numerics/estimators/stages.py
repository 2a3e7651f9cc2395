"""An estimator as an immutable tree of stages.

The tree is plain data. `estimators/fit.py` reads it to fit, and `calculus/` reads it for a formula.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import MISSING, dataclass, fields, replace
from fractions import Fraction
from importlib import import_module
from typing import Any, ClassVar, TypeAlias, cast

from batchrisk.theory.core.parameter import Parameter

# A number, or text: BEST, or an expression in the estimator's parameters and the problem's.
Argument: TypeAlias = float | Fraction | str
# The text of an expression in the stage's variable. In a tree in numbers, it is a function.
Shape: TypeAlias = str | Callable[[Any], Any]

BEST = "best"
PAPERS_WEIGHTS = "min-norm"
# The keywords of the functions and commands that take a composition, which no parameter may have.
RESERVED_NAMES = frozenset(
    [
        "X",
        "y",
        "n",
        "p",
        "snr_db",
        "one_minus_xi",
        "levels",
        "observed_share",
        "bound",
        "spectrum",
        "signal",
        "features",
        "trials",
        "seed",
        "method",
        "parts",
        "jobs",
        "client",
        "progress",
        "estimator",
        "estimators",
        "formula",
        "relation",
        "quantity",
        "resolution",
        "max_trials",
        "output",
        "overwrite",
        "over",
        "at",
        "digits",
        "self",
        "scheduler",
        "as_json",
        "as_latex",
        "over_values",
    ]
)

_SIZE = Parameter("b", "b", "rows in a batch", at_least=1)
_SHARE = Parameter("share", "s", "share of the rows", above=0, at_most=1)
_PARTS = Parameter("parts", "k", "number of parts", at_least=1, whole=True)


_WEIGHT_MEANINGS = {
    PAPERS_WEIGHTS: r"By default, a batch $(X_j, \mathbf{y}_j)$ has the min-norm weights "
    r"$(X_j X_j^{\top})^{-1} \mathbf{y}_j$ of Stein Ioushua et al. (arXiv:2306.08432).",
    "labels": "With `labels`, the weights are the targets.",
    "equal": "With `equal`, the weights are all alike.",
    "signs": "With `signs`, the weights are the targets' signs.",
    "largest": "With `largest`, only the row of largest absolute target has weight.",
}


class NoFormula(ValueError):
    """No formula covers what was asked. The estimator can still be fitted and simulated."""


@dataclass(frozen=True)
class Stage:
    """What every stage says of itself.

    `word` is its name in text, and `meaning` its sentence in an exported result. `numbers`
    describes each field that holds an `Argument`, of which the `unbounded` one may be infinite.
    `shape` names the field that holds a function of `variable`, if there is one.
    """

    word: ClassVar[str]
    meaning: ClassVar[str] = ""
    numbers: ClassVar[tuple[Parameter, ...]] = ()
    unbounded: ClassVar[str] = ""
    shape: ClassVar[str] = ""
    variable: ClassVar[str] = "y"
    square_integrable: ClassVar[bool] = False

    def __str__(self) -> str:
        written = []
        for position, field in enumerate(fields(self)):
            value = getattr(self, field.name)
            if field.default is MISSING or value != field.default:
                by_position = position == 0 or isinstance(value, Estimator)
                written.append(_text(value) if by_position else f"{field.name}={_text(value)}")
        return f"{self.word}({', '.join(written)})"

    def sentences(self) -> list[str]:
        """Its `meaning`, and what a reader needs to know of its arguments."""
        if (
            self.shape
            and getattr(self, self.shape) not in _WEIGHT_MEANINGS
            and self.variable == "y"
        ):
            scaled = "In a stage's function, `y` is a target over the targets' root mean square."
            return [self.meaning, scaled]
        return [self.meaning]


class RowStage(Stage):
    """Turns rows and their targets into others."""


@dataclass(frozen=True)
class Batches(RowStage):
    b: Argument
    weights: Shape = PAPERS_WEIGHTS
    normalise: bool = True
    word, shape = "batches", "weights"
    meaning = (
        "`batches` replaces each batch of consecutive rows, and their targets, by one sum with "
        "a vector of weights that is scaled to length 1. That divides the number of rows by the "
        "batch size. A fractional size is the mean of a mix of the two whole sizes either side."
    )
    numbers = (_SIZE,)

    def sentences(self) -> list[str]:
        named = [text for name, text in _WEIGHT_MEANINGS.items() if name == self.weights]
        unscaled = [] if self.normalise else ["With `normalise=False` it is not scaled."]
        return [*super().sentences(), *named, *unscaled]


@dataclass(frozen=True)
class Subsample(RowStage):
    share: Argument
    word = "subsample"
    meaning = "`subsample` keeps the first rows."
    numbers = (_SHARE,)


@dataclass(frozen=True)
class Select(RowStage):
    share: Argument
    word = "select"
    meaning = "`select` keeps the rows of largest absolute target."
    numbers = (_SHARE,)


@dataclass(frozen=True)
class Relabel(RowStage):
    f: Shape
    word, shape, square_integrable = "relabel", "f", True
    meaning = "`relabel` applies a function to each target, and restores the targets' units."


@dataclass(frozen=True)
class Features(RowStage):
    share: Argument
    word = "features"
    meaning = "`features` keeps a random share of the columns, drawn afresh each time."
    numbers = (replace(_SHARE, meaning="share of the features"),)


@dataclass(frozen=True)
class MinNorm(Stage):
    word = "min_norm"
    meaning = "`min_norm` is min-norm on the rows that reach it."
    penalty: ClassVar[float] = 0


@dataclass(frozen=True)
class Ridge(Stage):
    penalty: Argument
    word = "ridge"
    meaning = "`ridge` minimises the mean squared error plus its penalty times the squared length."
    numbers = (Parameter("penalty", r"\lambda", "ridge penalty", at_least=0),)


@dataclass(frozen=True)
class Spectral(Stage):
    h: Shape
    word, shape, variable = "spectral", "h", "s"
    meaning = (
        "`spectral` applies a function to the eigenvalues of the rows' sample covariance, and "
        "the result to their mean product with the targets."
    )


@dataclass(frozen=True)
class Average(Stage):
    estimator: Estimator
    parts: Argument
    word = "average"
    meaning = (
        "`average` is the mean of an estimator on disjoint, equal parts of the rows. The formula "
        "starts from one part's fit, whose ratio of features to rows is so many times larger."
    )
    numbers = (_PARTS,)


@dataclass(frozen=True)
class BatchAverage(Stage):
    """The mean of the batches' own min-norm solutions, with batches formed as `Batches` does.

    It keeps the rounding of the name "averaging", and is not offered as a stage.
    """

    b: Argument
    word = "batch_average"
    numbers = (_SIZE,)


@dataclass(frozen=True)
class Bag(Stage):
    estimator: Estimator
    members: Argument
    share: Argument = 1
    word, unbounded = "bag", "members"
    meaning = (
        "`bag` is the mean of an estimator on independent random subsets of the rows; for plain "
        "ridge, its risk is due to Patil et al. (arXiv:2210.11445). The formula starts from one "
        "member's fit, and from the inner product of two members across the signal."
    )
    numbers = (replace(_PARTS, name="members", meaning="number of members"), _SHARE)


@dataclass(frozen=True)
class Chain(Stage):
    estimator: Estimator
    parts: Argument
    word = "chain"
    meaning = (
        "`chain` fits equal parts of the rows in turn, each to the residuals of the sum so far."
    )
    numbers = (replace(_PARTS, at_most=1000),)


@dataclass(frozen=True)
class Distil(Stage):
    teacher: Estimator
    student: Estimator
    share: Argument
    word = "distil"
    meaning = (
        "`distil` fits a teacher to the first rows, and then a student to the teacher's "
        "predictions on the rest."
    )
    numbers = (replace(_SHARE, at_most=None, below=1),)


@dataclass(frozen=True)
class Sum(Stage):
    terms: tuple[Estimator, ...]
    word = "a sum"
    meaning = "The terms of a sum are fitted to the same rows."

    def __str__(self) -> str:
        return " + ".join(map(_term, self.terms))


@dataclass(frozen=True)
class Scale(Stage):
    c: Argument
    word = "scale"
    meaning = "`scale` multiplies the estimate; the best factor is the one of least risk."
    numbers = (Parameter("c", "c", "factor on an estimate"),)


@dataclass(frozen=True, repr=False)
class Estimator:
    """Stages joined by `|`: any row stages, then one solver or combiner, then any scales.

    Build one with the functions of `batchrisk.estimators`. `c * E` scales, and `E1 + E2` adds.
    `str` gives text that every function takes in the estimator's place.
    """

    stages: tuple[Stage, ...]

    # NumPy's numbers then leave `c * E` to this class.
    __array_ufunc__ = None

    @property
    def rows(self) -> tuple[RowStage, ...]:
        """The row stages."""
        return tuple(stage for stage in self.stages if isinstance(stage, RowStage))

    @property
    def core(self) -> Stage:
        """The solver or combiner."""
        return self.stages[len(self.rows)]

    @property
    def scales(self) -> tuple[Scale, ...]:
        """The scales at the end."""
        return tuple(stage for stage in self.stages if isinstance(stage, Scale))

    def __repr__(self) -> str:
        if len(self.stages) == 1:
            return str(self.stages[0])
        return " | ".join(f"({it})" if isinstance(it, Sum) else str(it) for it in self.stages)

    def __or__(self, other: Estimator) -> Estimator:
        return _built("joined", self, other)

    def __add__(self, other: Estimator) -> Estimator:
        return _built("added", self, other)

    def __mul__(self, factor: Any) -> Estimator:
        return _built("multiplied", self, factor)

    __rmul__ = __mul__

    def __neg__(self) -> Estimator:
        return _built("negated", self)

    def __sub__(self, other: Estimator) -> Estimator:
        return self + -other


def pipeline(*stages: Stage) -> Estimator:
    return Estimator(stages)


def _built(operation: str, *operands: object) -> Estimator:
    # Checking an expression takes SymPy, which a named estimator's numbers must not wait for.
    building = import_module("batchrisk.numerics.estimators.building")
    return cast(Estimator, getattr(building, operation)(*operands))


def _text(value: object) -> str:
    return f'"{value}"' if isinstance(value, str) else str(value)


def _term(tree: Estimator) -> str:
    match tree.stages:
        case (only,):
            return str(only)
        case (core, Scale(c)) if not isinstance(core, Sum):
            return f"{_text(c)} * {core}"
    return f"({tree})"
