"""How labels arise from a few standard normal indices G: draws, and nodes for integrals."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import ndtr

from batchrisk.numerics.formulas.compiled import Floats, Mask
from batchrisk.numerics.inputs.checks import as_floats
from batchrisk.numerics.moreau import rules

_LEAST_TAIL = 1e-15


@dataclass(frozen=True)
class Nodes:
    """A rule for integrals over (G, Y). `outer` marks the nodes at the rule's far edge.

    Linear labels need one node: a residual is then Gaussian, and `folded` holds the strength and
    noise that it takes up.
    """

    G: Floats
    y: Floats
    weights: Floats
    outer: Mask
    level: int
    folded: tuple[float, float] | None = None


@dataclass(frozen=True, eq=False)
class Labels:
    """The law of a label, from `linear_labels` or one of its three siblings.

    Attributes
    ----------
    description : str
        The law in words.
    indices : int
        How many standard normal projections of the features the label depends on.

    Examples
    --------
    >>> from batchrisk import moreau
    >>> moreau.logistic_labels(strength=2).indices
    1
    """

    description: str
    indices: int

    def draw(self, G: Floats, rng: np.random.Generator) -> Floats:
        """Random labels.

        Parameters
        ----------
        G : ndarray
            The indices, in a row for each sample.
        rng : numpy.random.Generator

        Returns
        -------
        ndarray
            A label for each row.

        Examples
        --------
        >>> from batchrisk import moreau
        >>> labels = moreau.linear_labels(strength=2, noise_sd=0)
        >>> labels.draw(np.ones((2, 1)), np.random.default_rng(0))
        array([2., 2.])
        """
        raise NotImplementedError

    def _rules(self) -> Iterator[Nodes]:
        raise NotImplementedError

    def __str__(self) -> str:
        return self.description


def rules_of(labels: Labels) -> Iterator[Nodes]:
    """Ever finer rules."""
    return labels._rules()


def require_labels(labels: object) -> Labels:
    if not isinstance(labels, Labels):
        raise ValueError(
            "labels must come from linear_labels, logistic_labels, binary_labels or link_labels, "
            f"not {labels!r:.60}"
        )
    return labels


@dataclass(frozen=True, eq=False)
class LinearLabels(Labels):
    strength: float
    noise_sd: float

    def draw(self, G: Floats, rng: np.random.Generator) -> Floats:
        return self.strength * G[:, 0] + self.noise_sd * rng.standard_normal(len(G))

    def _rules(self) -> Iterator[Nodes]:
        node = (np.zeros((1, 1)), np.zeros(1), np.ones(1), np.zeros(1, dtype=bool))
        return (Nodes(*node, level, (self.strength, self.noise_sd)) for level in range(1, 5))


@dataclass(frozen=True, eq=False)
class BinaryLabels(Labels):
    probability: Callable[..., Any] = field(repr=False)

    def draw(self, G: Floats, rng: np.random.Generator) -> Floats:
        return np.where(rng.random(len(G)) < self._chance(G), 1.0, -1.0)

    def _rules(self) -> Iterator[Nodes]:
        for level, G, weights, outer in _grids(self.indices, self._chance):
            chance = self._chance(G)
            both = np.concatenate([weights * chance, weights * (1 - chance)])
            y = np.repeat([1.0, -1.0], len(G))
            yield Nodes(np.tile(G, (2, 1)), y, both, np.tile(outer, 2), level)

    def _chance(self, G: Floats) -> Floats:
        chance = _outputs("probability", self.probability, *G[:, : self.indices].T)
        if (wrong := (chance < 0) | (chance > 1)).any():
            raise ValueError(f"probability gave {chance[wrong][0]:g}: it must be from 0 to 1")
        return chance


@dataclass(frozen=True, eq=False)
class LinkLabels(Labels):
    """`noise` is "normal", a frozen SciPy distribution, or None."""

    link: Callable[..., Any] = field(repr=False)
    noise: Any = field(repr=False)

    def draw(self, G: Floats, rng: np.random.Generator) -> Floats:
        return self._labels(G, rng.standard_normal(len(G)))

    def _rules(self) -> Iterator[Nodes]:
        def on(grid: Floats) -> Floats:
            return self._labels(grid, grid[:, -1])

        for level, grid, weights, outer in _grids(self.indices + (self.noise is not None), on):
            yield Nodes(grid[:, : self.indices], on(grid), weights, outer, level)

    def _labels(self, G: Floats, normal: Floats) -> Floats:
        noise = [] if self.noise is None else [self._noise_from(normal)]
        return _outputs("link", self.link, *G[:, : self.indices].T, *noise)

    def _noise_from(self, normal: Floats) -> Floats:
        if isinstance(self.noise, str):
            return normal
        distinct, where = np.unique(normal, return_inverse=True)
        # Each tail from its own side, since a probability near 1 rounds to 1.
        tail = ndtr(-np.abs(distinct))
        upper = self.noise.isf(tail)
        # SciPy's discrete laws give NaN beyond what 1 - tail can hold.
        upper[np.isnan(upper)] = self.noise.isf(_LEAST_TAIL)
        return np.take(np.where(distinct < 0, self.noise.ppf(tail), upper), where)


def _grids(
    axes: int, function: Callable[[Floats], Floats]
) -> Iterator[tuple[int, Floats, Floats, Mask]]:
    if axes > rules.MOST_AXES:
        raise ValueError(
            f"these labels need an integral over {axes} indices and noises, "
            f"and quadrature reaches {rules.MOST_AXES}"
        )
    for level in rules.levels(axes):
        grid, weights = rules.normal_grid(axes, level, function)
        yield level, grid, weights, np.abs(grid).max(axis=1) > rules.REACH - 1


def _outputs(name: str, function: Callable[..., Any], *columns: Floats) -> Floats:
    result = function(*(column.copy() for column in columns))
    values = as_floats(f"the result of {name}", result, truth_values=True)
    if values.shape not in ((), columns[0].shape):
        raise ValueError(
            f"{name} must give one value for each entry of its arguments, "
            f"not shape {values.shape} for shape {columns[0].shape}"
        )
    if not np.isfinite(values).all():
        raise ValueError(f"{name} gave {values[~np.isfinite(values)].flat[0]}: it must be finite")
    return np.broadcast_to(values, columns[0].shape)
