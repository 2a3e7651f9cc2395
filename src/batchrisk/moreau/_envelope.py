"""`envelope`, `prox` and `closed_form`."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from batchrisk._display import Table, Tabulated
from batchrisk._types import Argument, Numbers
from batchrisk.numerics.formulas.compiled import Floats
from batchrisk.numerics.formulas.points import Points, describe
from batchrisk.numerics.inputs.checks import checked, require_callable
from batchrisk.numerics.inputs.names import match_name
from batchrisk.numerics.inputs.shapes import flatten, restore
from batchrisk.numerics.moreau import convex, losses

if TYPE_CHECKING:
    import sympy


def envelope(
    loss: Any,
    *,
    yhat: ArrayLike,
    y: ArrayLike,
    lam: ArrayLike,
    c: Argument = None,
    q: Argument = None,
) -> Numbers:
    """The least value over u of loss(u, y) + lam (u - yhat)^2.

    `loss` is square, squared-hinge, absolute, hinge, huber (with `c`), pinball (with `q`) or
    logistic; or a convex piecewise-quadratic formula in yhat and y, as SymPy or text; or any
    convex Python function of two numbers, `loss(yhat, y)`.

    >>> envelope("huber", yhat=3, y=0, lam=0.5, c=1)
    2.0
    """
    return _evaluate("envelope", loss, {"yhat": yhat, "y": y, "lam": lam}, c=c, q=q)


def prox(
    loss: Any,
    *,
    yhat: ArrayLike,
    y: ArrayLike,
    lam: ArrayLike,
    c: Argument = None,
    q: Argument = None,
) -> Numbers:
    """The u that attains the `envelope`. For a Python function it has about seven digits.

    >>> prox("absolute", yhat=2, y=0.5, lam=1)
    1.5
    """
    return _evaluate("prox", loss, {"yhat": yhat, "y": y, "lam": lam}, c=c, q=q)


@dataclass(frozen=True)
class ClosedForm(Tabulated):
    """SymPy expressions in yhat, y and lam. With `on_margin`, they hold for labels of -1 and +1."""

    envelope: sympy.Expr
    prox: sympy.Expr
    on_margin: bool
    _rows: tuple[tuple[str, str, str], ...] = field(repr=False)
    _latex: str = field(repr=False)

    def latex(self) -> str:
        """Both, by cases, for display mode."""
        return self._latex

    def _repr_latex_(self) -> str:
        return f"$${self._latex}$$"

    def _table(self) -> Table:
        notes = ["In each case the first row that applies counts."] * (len(self._rows) > 1)
        notes += ["For y = -1 or +1."] * self.on_margin
        return Table("Moreau envelope", self._rows, ("where", "envelope", "prox"), notes)


def closed_form(loss: sympy.Expr | str) -> ClosedForm:
    """Envelope and prox of a convex piecewise-quadratic loss, derived by minimising.

    `loss` is the name of one of ours, or a formula (SymPy or text) that depends on yhat and y
    through yhat - y or y*yhat, or on yhat alone. Other symbols need a known sign.
    The result is in your own symbols or, for a name or text, in those of `batchrisk.symbols`.
    """
    from batchrisk.moreau import _symbolic

    return ClosedForm(*_symbolic.closed_form_parts(loss))


def _evaluate(kind: str, loss: Any, point: dict[str, Any], **shapes: object) -> Numbers:
    given = {name: value for name, value in shapes.items() if value is not None}
    shape, points = flatten({name: checked(name, value) for name, value in (point | given).items()})
    if losses.is_formula(loss):
        from batchrisk.moreau import _symbolic

        values = _symbolic.values(kind, loss, points)
    elif callable(loss):
        require_callable("loss", loss, "yhat", "y")
        losses.shape_arguments("given", **shapes)
        values = _of_function(kind, loss, points)
    else:
        name = match_name("loss", loss, losses.LOSSES)
        losses.shape_arguments(name, **shapes)
        if name in losses.MARGIN_LOSSES:
            losses.require_binary(points["y"], f"the {name} loss")
        values = (losses.prox_at if kind == "prox" else losses.envelope_at)(name, points)
    if (lost := ~np.isfinite(values)).any():
        where = describe({name: column[lost][0] for name, column in points.items()})
        raise ValueError(f"the {kind} is beyond floating point at {where}")
    return restore(values, shape)


def _of_function(kind: str, loss: Any, points: Points) -> Floats:
    columns = (points[name].tolist() for name in ("yhat", "y", "lam"))
    found = [convex.minimise(loss, *point) for point in zip(*columns, strict=True)]
    return np.array([prox if kind == "prox" else value for value, prox in found])
