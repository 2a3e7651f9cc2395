"""Estimators written in one line: stages joined by `|`.

Rows flow from left to right: any row stages, then one solver or combiner, then any `scale`.

>>> average(batches("b", weights="signs") | min_norm(), parts="workers") | scale("best")
average(batches("b", weights="signs") | min_norm(), parts="workers") | scale("best")

An argument is a number, "best", or an expression as text or SymPy. Its free symbols are the
estimator's parameters, which are then given by keyword; gamma, xi, snr and nu are the problem's.
Below, g is a target divided by the root mean square of the targets that reach the stage.
"""

from typing import Any

from batchrisk.numerics.estimators import stages
from batchrisk.numerics.estimators.building import built
from batchrisk.numerics.estimators.reading import read_estimator
from batchrisk.numerics.estimators.stages import Estimator

__all__ = [
    "Estimator",
    "average",
    "bag",
    "batches",
    "chain",
    "distil",
    "features",
    "min_norm",
    "parse",
    "relabel",
    "ridge",
    "scale",
    "select",
    "spectral",
    "subsample",
]


def batches(b: Any, weights: Any = "min-norm", *, normalise: bool = True) -> Estimator:
    """One summary row for each batch, with weights of unit length.

    Parameters
    ----------
    b : float, str or sympy.Expr
        Rows in a batch, at least 1. A fractional b mixes the whole sizes either side.
    weights : str or sympy.Expr
        "min-norm" (the paper's), "labels", "equal", "signs", "largest" (only the row of largest
        absolute label), or an expression in y, which is applied to g.
    normalise : bool
        If False, each batch's own solution is the row, unscaled, as in the paper's Section 5.

    Returns
    -------
    Estimator

    Raises
    ------
    ValueError
        If an argument is out of range, or is not a number or an expression.

    Examples
    --------
    >>> batches(4, "tanh(y)") | ridge(0.7)
    batches(4, weights="tanh(y)") | ridge(0.7)
    """
    return built(stages.Batches(b, weights, normalise))


def subsample(share: Any) -> Estimator:
    """The first rows.

    Parameters
    ----------
    share : float, str or sympy.Expr
        The share of the rows that is kept, above 0 and at most 1.

    Returns
    -------
    Estimator

    Raises
    ------
    ValueError
        If an argument is out of range, or is not a number or an expression.

    Examples
    --------
    >>> subsample(0.5) | min_norm()
    subsample(0.5) | min_norm()
    """
    return built(stages.Subsample(share))


def select(share: Any) -> Estimator:
    """The rows of largest absolute target, in their original order.

    Parameters
    ----------
    share : float, str or sympy.Expr
        The share of the rows that is kept, above 0 and at most 1.

    Returns
    -------
    Estimator

    Raises
    ------
    ValueError
        If an argument is out of range, or is not a number or an expression.

    Examples
    --------
    >>> select(0.5) | min_norm()
    select(0.5) | min_norm()
    """
    return built(stages.Select(share))


def relabel(f: Any) -> Estimator:
    """New targets: their root mean square times f(g).

    Parameters
    ----------
    f : str or sympy.Expr
        An expression in y.

    Returns
    -------
    Estimator

    Raises
    ------
    ValueError
        If f is not finite almost everywhere, or f(g) has no finite mean square.

    Examples
    --------
    >>> relabel("sign(y)") | ridge(0.2)
    relabel("sign(y)") | ridge(0.2)
    """
    return built(stages.Relabel(f))


def features(share: Any) -> Estimator:
    """A random subset of the columns, drawn afresh each time. The other coefficients are 0.

    Parameters
    ----------
    share : float, str or sympy.Expr
        The share of the columns that is kept, above 0 and at most 1.

    Returns
    -------
    Estimator

    Raises
    ------
    ValueError
        If an argument is out of range, or is not a number or an expression.

    Examples
    --------
    >>> features(0.6) | min_norm()
    features(0.6) | min_norm()
    """
    return built(stages.Features(share))


def min_norm() -> Estimator:
    """The least-squares solution of least norm.

    Returns
    -------
    Estimator

    Examples
    --------
    >>> min_norm()
    min_norm()
    """
    return built(stages.MinNorm())


def ridge(penalty: Any) -> Estimator:
    """The minimiser of the mean squared error plus `penalty` times the squared norm.

    Parameters
    ----------
    penalty : float, str or sympy.Expr
        At least 0.

    Returns
    -------
    Estimator

    Raises
    ------
    ValueError
        If an argument is out of range, or is not a number or an expression.

    Examples
    --------
    >>> ridge("gamma/snr")
    ridge("gamma / snr")
    """
    return built(stages.Ridge(penalty))


def spectral(h: Any) -> Estimator:
    """The estimate `h(X'X/m) X'T/m`, for m rows with targets T.

    Parameters
    ----------
    h : str or sympy.Expr
        An expression in s, which is applied to the eigenvalues that are not zero.

    Returns
    -------
    Estimator

    Raises
    ------
    ValueError
        If an argument is out of range, or is not a number or an expression.

    Examples
    --------
    >>> spectral("(1 - exp(-t*s))/s")  # gradient flow
    spectral("(1 - exp(-t * s)) / s")
    """
    return built(stages.Spectral(h))


def average(estimator: Estimator, parts: Any) -> Estimator:
    """The mean of an estimator on disjoint, consecutive parts of the rows.

    Parameters
    ----------
    estimator : Estimator
    parts : int, str or sympy.Expr
        How many. The first ones get the extra rows.

    Returns
    -------
    Estimator

    Raises
    ------
    ValueError
        If an argument is out of range, or is not a number or an expression.

    Examples
    --------
    >>> average(min_norm(), parts=3)
    average(min_norm(), parts=3)
    """
    return built(stages.Average(estimator, parts))


def bag(estimator: Estimator, members: Any, share: Any = 1) -> Estimator:
    """The mean of an estimator on independent random subsets of the rows.

    Parameters
    ----------
    estimator : Estimator
    members : int, str or sympy.Expr
        How many subsets. In formulas, it may be infinite.
    share : float, str or sympy.Expr
        The share of the rows in each, drawn without replacement.

    Returns
    -------
    Estimator

    Raises
    ------
    ValueError
        If an argument is out of range, or is not a number or an expression.

    Examples
    --------
    >>> bag(min_norm(), members=5, share=0.6)
    bag(min_norm(), members=5, share=0.6)
    """
    return built(stages.Bag(estimator, members, share))


def chain(estimator: Estimator, parts: Any) -> Estimator:
    """Parts of the rows in turn, each fitting the residuals of the sum so far.

    Parameters
    ----------
    estimator : Estimator
    parts : int, str or sympy.Expr
        How many, at most 1000.

    Returns
    -------
    Estimator

    Raises
    ------
    ValueError
        If an argument is out of range, or is not a number or an expression.

    Examples
    --------
    >>> chain(ridge(1), parts=3)
    chain(ridge(1), parts=3)
    """
    return built(stages.Chain(estimator, parts))


def distil(teacher: Estimator, student: Estimator, share: Any) -> Estimator:
    """A teacher fitted on the first rows labels the rest, and the student fits those.

    Parameters
    ----------
    teacher, student : Estimator
        The estimate is the student's.
    share : float, str or sympy.Expr
        The teacher's share of the rows, between 0 and 1.

    Returns
    -------
    Estimator

    Raises
    ------
    ValueError
        If an argument is out of range, or is not a number or an expression.

    Examples
    --------
    >>> distil(ridge(0.3), ridge(0.1), share=0.5)
    distil(ridge(0.3), ridge(0.1), share=0.5)
    """
    return built(stages.Distil(teacher, student, share))


def scale(c: Any) -> Estimator:
    """The estimate times a factor. `c * E` is `E | scale(c)`.

    Parameters
    ----------
    c : float, str or sympy.Expr

    Returns
    -------
    Estimator

    Raises
    ------
    ValueError
        If an argument is out of range, or is not a number or an expression.

    Examples
    --------
    >>> 0.5 * min_norm()
    min_norm() | scale(0.5)
    """
    return built(stages.Scale(c))


def parse(text: str) -> Estimator:
    """The estimator that a text describes. The text is never executed.

    Parameters
    ----------
    text : str
        As `str` prints an estimator. Quotes around arguments may be left out.

    Returns
    -------
    Estimator

    Raises
    ------
    ValueError
        If the text is malformed, impossible, or past the limits on length and depth.

    Examples
    --------
    >>> parse("batches(4, largest) | ridge(t)")
    batches(4, weights="largest") | ridge("t")
    """
    return read_estimator(text)
