"""Expectations under the surrogate distribution, where a prediction is <a, G> + s Z + b."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from batchrisk.numerics.formulas.compiled import Floats
from batchrisk.numerics.formulas.points import value_of
from batchrisk.numerics.inputs.checks import one_number
from batchrisk.numerics.moreau import rules
from batchrisk.numerics.moreau.labels import Labels, LinearLabels, Nodes, rules_of
from batchrisk.numerics.moreau.loss import Loss

TOLERANCE = 1e-4

# Two rules that agree this well end the refinement early.
_SETTLED = 1e-8
_HEAVY_TAIL_SHARE = 1e-6
# Small enough to stay in the processor's cache.
_NODES_AT_ONCE = 256


@dataclass(frozen=True)
class Predictor:
    """A linear predictor as the surrogate sees it."""

    aligned: Floats
    stray: float
    intercept: float

    def within(self, indices: int) -> "Predictor":
        """Directions that the label ignores count as stray."""
        stray = math.hypot(self.stray, *self.aligned[indices:])
        return Predictor(self.aligned[:indices], stray, self.intercept)


@dataclass(frozen=True)
class BestAffine:
    """The least-squares fit of the label on its indices."""

    mean: float
    aligned: Floats
    unexplained: float

    def errors(self, nodes: Nodes) -> Floats:
        return nodes.y - self.mean - nodes.G @ self.aligned


def checked_tolerance(tolerance: object) -> float:
    return one_number("tolerance", tolerance, like="delta")


def refined(
    compute: Callable[[Nodes], Floats], labels: Labels, tolerance: float, floor: float = 1.0
) -> Floats:
    """The values on finer rules until they settle, each judged against `floor` of the largest."""
    previous, changes = None, []
    for nodes in rules_of(labels):
        values = compute(nodes)
        if previous is not None:
            scale = np.maximum(np.abs(values), floor * np.abs(values).max())
            changes.append(float(np.max(np.abs(values - previous) / np.where(scale, scale, 1))))
            if changes[-1] <= min(_SETTLED, tolerance):
                return values
        previous = values
    # Across a jump the error is erratic, and one small change can be luck.
    if not (error := max(changes[-2:])) <= tolerance:
        raise ValueError(
            f"the quadrature did not converge: its relative error is about {error:.1g}, above "
            f"tolerance = {tolerance:g}. Jumps and kinks in a link cause this; for labels of "
            "-1 and +1 use binary_labels, or else raise tolerance"
        )
    return values


def average(nodes: Nodes, values: Floats) -> float:
    sizes = nodes.weights * np.abs(values)
    if not sizes[nodes.outer].sum() <= _HEAVY_TAIL_SHARE * sizes.sum() < math.inf:
        raise ValueError("the labels' tails are too heavy for quadrature, or the mean is infinite")
    return float(nodes.weights @ values)


def residual_sd(nodes: Nodes, predictor: Predictor) -> float:
    """The scatter of the prediction, less the label, at one node."""
    if nodes.folded is None:
        return predictor.stray
    strength, noise_sd = nodes.folded
    return math.hypot(predictor.stray, predictor.aligned[0] - strength, noise_sd)


def given_nodes(
    nodes: Nodes,
    loss: Loss,
    predictor: Predictor,
    integrands: Callable[[Floats, Floats, Floats], Sequence[Floats]],
) -> Floats:
    """At each node, the means of `integrands(yhat, y, u)` over the remaining standard normal u.

    The range of u is cut at the loss's kinks, which would otherwise leave three digits.
    """
    centres, sd = nodes.G @ predictor.aligned + predictor.intercept, residual_sd(nodes, predictor)
    cuts = np.zeros((len(centres), 0))
    if sd:
        reach = rules.REACH * sd
        cuts = np.clip(loss.kinks(nodes.y) - centres[:, None], -reach, reach) / sd
    fixed = np.broadcast_to([-rules.REACH, 0, rules.REACH], (len(centres), 3))
    edges = np.sort(np.hstack([fixed, cuts]))
    means = []
    for start in range(0, len(centres), _NODES_AT_ONCE):
        rows = slice(start, start + _NODES_AT_ONCE)
        u, weights = rules.normal_pieces(edges[rows], 20 + 4 * nodes.level)
        parts = integrands(centres[rows, None] + sd * u, nodes.y[rows, None], u)
        means.append([np.einsum("ij,ij->i", part, weights) for part in parts])
    return np.concatenate(means, axis=1)


def mean_loss(nodes: Nodes, loss: Loss, predictor: Predictor) -> float:
    (means,) = given_nodes(nodes, loss, predictor, lambda yhat, y, _: [loss(yhat, y)])
    return average(nodes, means)


def require_suited(loss: Loss, labels: Labels) -> None:
    if not loss.on_margin:
        return
    if isinstance(labels, LinearLabels):
        raise ValueError(f"the {loss.name} loss needs labels of -1 and +1, not {labels}")
    advice = ", which binary_labels gives from the probability of +1"
    loss.require_labels(next(rules_of(labels)).y, advice)


def best_affine(labels: Labels, tolerance: float = TOLERANCE) -> BestAffine:
    if isinstance(labels, LinearLabels):
        return BestAffine(0.0, np.array([labels.strength]), labels.noise_sd**2)

    def moments(nodes: Nodes) -> Floats:
        mean, aligned = average(nodes, nodes.y), (nodes.weights * nodes.y) @ nodes.G
        errors = BestAffine(mean, aligned, 0).errors(nodes)
        return np.array([mean, math.sqrt(average(nodes, errors**2)), *aligned])

    mean, error_sd, *aligned = refined(moments, labels, tolerance).tolist()
    return BestAffine(mean, np.array(aligned), error_sd**2)


def population_loss(loss: Loss, labels: Labels, predictor: Predictor, tolerance: float) -> float:
    require_suited(loss, labels)
    predictor = predictor.within(labels.indices)
    if loss.least_squares and loss.lam is None:
        best = best_affine(labels, tolerance)
        return value_of(
            "square_population_loss",
            unexplained=best.unexplained,
            signal_error=math.hypot(*(predictor.aligned - best.aligned)),
            stray=predictor.stray,
            offset_error=predictor.intercept - best.mean,
        )
    means = refined(lambda nodes: np.array([mean_loss(nodes, loss, predictor)]), labels, tolerance)
    return float(means.item())
