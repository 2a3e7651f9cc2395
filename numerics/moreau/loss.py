"""What a loss is: one object that the envelopes, bounds, predictions and fits all read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from batchrisk.numerics.formulas.compiled import Floats, Value
from batchrisk.numerics.formulas.points import Points, regime_values, with_values
from batchrisk.numerics.inputs.checks import one_number

# From yhat, y, lam, the loss's parameters and, for a loss of the margin, margin = y yhat.
Function = Callable[[Points], Floats]
# From the loss's parameters, and for an envelope lam, all by keyword.
Kinks = Callable[..., Sequence[float]]


class Records:
    """A function stated in theory/, by one record for each regime."""

    def __init__(self, *names: str) -> None:
        self.names = names

    def __call__(self, points: Points) -> Floats:
        return regime_values(self.names, points)


@dataclass(frozen=True)
class Loss:
    """A convex loss or, once `lam` is set, its envelope.

    A loss `on_margin` needs labels of -1 and +1. Its prox and kinks are given as margins, and the
    kinks of any other as residuals. A kink is a place where the formula changes or bends sharply.
    """

    name: str
    value_of: Function
    prox_of: Function
    envelope_of: Function
    kinks_of: Kinks = lambda **_: ()
    envelope_kinks_of: Kinks = lambda **_: ()
    parameters: tuple[str, ...] = ()
    on_margin: bool = False
    lipschitz_of: Function | None = None
    smoothness_of: Function | None = None
    # For real fits, written afresh so that a slip in the records cannot cancel out: the value of
    # (yhat, y), and either its slope or, for the greatest of a (y - yhat), the range of a given y.
    plain: Callable[..., Floats] | None = None
    plain_slope: Callable[..., Floats] | None = None
    dual_range: Callable[..., tuple[Value, Value]] | None = None
    # The envelope is a multiple of the loss, which gives the optimistic rate.
    self_similar: bool = False
    # The loss is (yhat - y)^2, for which most integrals have a closed form.
    least_squares: bool = False
    # The moment ratio of a centred Gaussian residual, and whether no other mean has a greater one.
    gaussian_tau: Function | None = None
    centred_is_worst: bool = False
    # Set by `at`.
    shape: tuple[float, ...] = ()
    lam: float | None = None

    def at(self, lam: object = None, **given: object) -> "Loss":
        """This loss with numbers for its parameters and, with `lam`, its envelope."""
        self.require_parameters(**given)
        shape = tuple(one_number(name, given[name]) for name in self.parameters)
        return replace(self, shape=shape, lam=None if lam is None else one_number("lam", lam))

    def require_parameters(self, **given: object) -> None:
        for name in (*self.parameters, *given):
            if name in self.parameters and given.get(name) is None:
                raise ValueError(f"the {self.name} loss needs {name}")
            if name not in self.parameters and given[name] is not None:
                raise ValueError(f"the {self.name} loss does not use {name}")

    @property
    def settings(self) -> dict[str, float]:
        return dict(zip(self.parameters, self.shape, strict=True))

    def constant(self, function: Function | None) -> float | None:
        """One of this loss's constants, such as `lipschitz_of`, if it has it."""
        return None if function is None else function(with_values({}, **self.settings)).item()

    def __call__(self, yhat: Floats, y: Floats) -> Floats:
        function = self.value_of if self.lam is None else self.envelope_of
        return function(self._with_margin(self._points(yhat, y))).reshape(yhat.shape)

    def prox(self, yhat: Floats, y: Floats) -> Floats:
        return self.prox_at(self._points(yhat, y)).reshape(yhat.shape)

    def envelope_at(self, points: Points) -> Floats:
        return self.envelope_of(self._with_margin(points))

    def prox_at(self, points: Points) -> Floats:
        moved = self.prox_of(self._with_margin(points))
        return points["y"] * moved if self.on_margin else moved

    def kinks(self, y: Floats) -> Floats:
        """The predictions at the kinks, in a row for each label."""
        if self.lam is None:
            places = np.array(self.kinks_of(**self.settings))
        else:
            places = np.array(self.envelope_kinks_of(lam=self.lam, **self.settings))
        return np.asarray(y[:, None] * places if self.on_margin else y[:, None] + places)

    def require_labels(self, y: Floats, advice: str = "") -> None:
        if self.on_margin:
            require_binary(y, f"the {self.name} loss", advice)

    def _points(self, yhat: Floats, y: Floats) -> Points:
        points = {"yhat": yhat.ravel(), "y": np.broadcast_to(y, yhat.shape).ravel()}
        smoothing = {} if self.lam is None else {"lam": self.lam}
        return with_values(points, **smoothing, **self.settings)

    def _with_margin(self, points: Points) -> Points:
        return points | {"margin": points["y"] * points["yhat"]} if self.on_margin else points


def require_binary(y: Floats, what: str, advice: str = "") -> None:
    if (wrong := np.abs(y) != 1).any():
        raise ValueError(
            f"y = {y[wrong].flat[0]:.15g} is out of range: {what} needs labels of -1 and +1{advice}"
        )
