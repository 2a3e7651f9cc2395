"""The seven losses by name: values, envelopes and proxes, each from its regime's formula."""

import math
import re
from dataclasses import dataclass
from functools import cache

import numpy as np

from batchrisk.numerics.formulas.compiled import Compiled, Floats
from batchrisk.numerics.formulas.generated import FORMULAS, envelopes, losses
from batchrisk.numerics.formulas.points import (
    Points,
    evaluate,
    regime_values,
    value_of,
    with_values,
)
from batchrisk.numerics.inputs.checks import one_number
from batchrisk.numerics.inputs.names import match_name
from batchrisk.numerics.moreau.logistic import logistic_push

LOSSES = ("square", "squared-hinge", "absolute", "hinge", "huber", "pinball", "logistic")
MARGIN_LOSSES = ("squared-hinge", "hinge", "logistic")
# Their envelope is a multiple of the loss.
SELF_SIMILAR = ("square", "squared-hinge")

_SHAPE_PARAMETERS = {"huber": "c", "pinball": "q"}
# This far from its bend, the logistic loss is straight to five digits.
_LOGISTIC_BEND = 12
# Here every margin loss is below 1e-260. Beyond, underflow would bring on slow wide arithmetic.
_SURE_MARGIN = 600


def is_formula(loss: object) -> bool:
    """Whether a user's loss is SymPy or the text of a formula, told without importing SymPy."""
    if isinstance(loss, str):
        return "yhat" in loss or not re.fullmatch(r"[\w\s-]*", loss)
    return hasattr(loss, "free_symbols")


def shape_arguments(name: str, **given: object) -> dict[str, object]:
    """Of `c` and `q`, the one that the loss takes, if it is there and the other is not."""
    needed = _SHAPE_PARAMETERS.get(name)
    for argument, value in given.items():
        if (value is None) == (argument == needed):
            problem = "needs" if value is None else "does not use"
            raise ValueError(f"the {name} loss {problem} {argument}")
    return {argument: value for argument, value in given.items() if value is not None}


def require_binary(labels: Floats, loss: str, advice: str = "") -> None:
    if (wrong := np.abs(labels) != 1).any():
        raise ValueError(
            f"y = {labels[wrong].flat[0]:.15g} is out of range: {loss} needs labels of -1 and +1"
            + advice
        )


def prox_at(name: str, points: Points) -> Floats:
    points = _with_margin(name, points)
    if name == "logistic":
        return points["y"] * (points["margin"] + logistic_push(points))
    moved = regime_values(_regimes(name, "prox"), points)
    return points["y"] * moved if name in MARGIN_LOSSES else moved


def envelope_at(name: str, points: Points) -> Floats:
    points = _with_margin(name, points)
    if name == "logistic":
        push = logistic_push(points)
        at_prox = evaluate("logistic_loss", {"margin": points["margin"] + push})
        return at_prox + points["lam"] * push * push
    return regime_values(_regimes(name, "envelope"), points)


def _with_margin(name: str, points: Points) -> Points:
    return points | {"margin": points["y"] * points["yhat"]} if name in MARGIN_LOSSES else points


@cache
def _regimes(name: str, kind: str) -> list[Compiled]:
    prefix = f"{name.replace('-', '_')}_{kind}"
    return [f for f in (*losses.FORMULAS, *envelopes.FORMULAS) if f.name.startswith(prefix)]


@dataclass(frozen=True)
class Loss:
    """A named loss or, with `lam`, its envelope. `shape` is Huber's c or the pinball's q."""

    name: str
    shape: float = 0.0
    lam: float | None = None

    @property
    def on_margin(self) -> bool:
        return self.name in MARGIN_LOSSES

    @property
    def lipschitz(self) -> float | None:
        return self._constant("lipschitz")

    @property
    def smoothness(self) -> float | None:
        return self._constant("smoothness")

    def __call__(self, yhat: Floats, y: Floats) -> Floats:
        points = self._points(yhat, y)
        if self.lam is None:
            points = _with_margin(self.name, points)
            if self.on_margin:
                points["margin"] = np.minimum(points["margin"], _SURE_MARGIN)
            return regime_values(_regimes(self.name, "loss"), points).reshape(yhat.shape)
        return envelope_at(self.name, points).reshape(yhat.shape)

    def prox(self, yhat: Floats, y: Floats) -> Floats:
        return prox_at(self.name, self._points(yhat, y)).reshape(yhat.shape)

    def kinks(self, y: Floats) -> Floats:
        """For each label, the predictions at which the formula changes, or bends sharply."""
        offsets, labels = np.array(self._offsets()), y[:, None]
        return np.asarray(labels * (1 - offsets) if self.on_margin else labels + offsets)

    def _constant(self, kind: str) -> float | None:
        formula = f"{self.name.replace('-', '_')}_{kind}"
        return value_of(formula, **self._shape_argument) if formula in FORMULAS else None

    @property
    def _shape_argument(self) -> dict[str, float]:
        return {_SHAPE_PARAMETERS[self.name]: self.shape} if self.name in _SHAPE_PARAMETERS else {}

    def _offsets(self) -> list[float]:
        """The kinks as residuals, or as violations of the margin."""
        if self.lam is None:
            bends: dict[str, list[float]] = {
                "square": [],
                "huber": [-self.shape, self.shape],
                "logistic": [1 - _LOGISTIC_BEND, 1, 1 + _LOGISTIC_BEND],
            }
            return bends.get(self.name, [0.0])
        step = value_of("envelope_step", lam=self.lam)
        match self.name:
            case "absolute":
                return [-step, step]
            case "hinge":
                return [0, step]
            case "huber":
                return [s * value_of("huber_edge", lam=self.lam, c=self.shape) for s in (-1, 1)]
            case "pinball":
                edges = ("pinball_lower_edge", "pinball_upper_edge")
                return [value_of(edge, lam=self.lam, q=self.shape) for edge in edges]
            case "logistic":
                first, last = 1 - math.log1p(step), 1 + step + math.log1p(step)
                return [first - _LOGISTIC_BEND, first, last, last + _LOGISTIC_BEND]
        return [0.0] * self.on_margin

    def _points(self, yhat: Floats, y: Floats) -> Points:
        points = {"yhat": yhat.ravel(), "y": np.broadcast_to(y, yhat.shape).ravel()}
        constants = {} if self.lam is None else {"lam": self.lam}
        return with_values(points, **constants, **self._shape_argument)


def named_loss(name: object, *, c: object = None, q: object = None, lam: object = None) -> Loss:
    if is_formula(name) or callable(name):
        raise ValueError(
            f"here the loss must be one of {', '.join(LOSSES)}; "
            "only envelope, prox and closed_form take a loss of your own"
        )
    known = match_name("loss", name, LOSSES)
    shapes = [one_number(key, value) for key, value in shape_arguments(known, c=c, q=q).items()]
    return Loss(known, sum(shapes, 0.0), None if lam is None else one_number("lam", lam))
