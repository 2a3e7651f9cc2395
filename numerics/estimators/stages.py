"""An estimator as an immutable tree of stages.

The tree is plain data. `estimators/fit.py` reads it to fit, and `risk/` reads it for a formula.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, fields, replace
from fractions import Fraction
from typing import Any, ClassVar, TypeAlias

# A number, or text: BEST, or an expression in the estimator's parameters and the problem's.
Argument: TypeAlias = float | Fraction | str

BEST = "best"
# These always mean the whole problem's, so they are no parameters.
NOISE_NAMES = ("xi", "snr", "nu")
PROBLEM_NAMES = ("gamma", *NOISE_NAMES)


class NoFormula(ValueError):
    """No formula covers what was asked. The estimator can still be fitted and simulated."""


@dataclass(frozen=True)
class Stage:
    """`numbers` names the fields that hold an `Argument`."""

    numbers: ClassVar[tuple[str, ...]] = ()


class RowStage(Stage):
    """Turns rows and their targets into others."""


@dataclass(frozen=True)
class Batches(RowStage):
    b: Argument
    weights: str = "min-norm"
    numbers = ("b",)


@dataclass(frozen=True)
class Subsample(RowStage):
    share: Argument
    numbers = ("share",)


@dataclass(frozen=True)
class MinNorm(Stage):
    penalty: ClassVar[float] = 0


@dataclass(frozen=True)
class Ridge(Stage):
    penalty: Argument
    numbers = ("penalty",)


@dataclass(frozen=True)
class Average(Stage):
    member: Estimator
    parts: Argument
    numbers = ("parts",)


@dataclass(frozen=True)
class BatchAverage(Stage):
    """The mean of the batches' own min-norm solutions, with batches formed as `Batches` does."""

    b: Argument
    numbers = ("b",)


@dataclass(frozen=True)
class Scale(Stage):
    c: Argument
    numbers = ("c",)


@dataclass(frozen=True)
class Estimator:
    """Any row stages, then one solver or combiner, which is the `core`, then any scales."""

    stages: tuple[Stage, ...]

    @property
    def rows(self) -> tuple[RowStage, ...]:
        return tuple(stage for stage in self.stages if isinstance(stage, RowStage))

    @property
    def core(self) -> Stage:
        return self.stages[len(self.rows)]

    @property
    def scales(self) -> tuple[Scale, ...]:
        return tuple(stage for stage in self.stages if isinstance(stage, Scale))


def pipeline(*stages: Stage) -> Estimator:
    return Estimator(stages)


def all_stages(tree: Estimator) -> Iterator[Stage]:
    """Every stage at any depth, each after its members."""
    for stage in tree.stages:
        for member in _members(stage).values():
            yield from all_stages(member)
        yield stage


def arguments(tree: Estimator) -> list[Argument]:
    return [getattr(stage, name) for stage in all_stages(tree) for name in stage.numbers]


def names_in(argument: Argument) -> list[str]:
    if not isinstance(argument, str):
        return []
    return [node.id for node in ast.walk(ast.parse(argument)) if isinstance(node, ast.Name)]


def parameters(tree: Estimator) -> tuple[str, ...]:
    names = dict.fromkeys(name for argument in arguments(tree) for name in names_in(argument))
    return tuple(name for name in names if name not in (BEST, *PROBLEM_NAMES))


def needs_noise(tree: Estimator) -> bool:
    """Whether the noise level settles an argument."""
    return any(name in (BEST, *NOISE_NAMES) for it in arguments(tree) for name in names_in(it))


def number(argument: Argument) -> float | Fraction:
    """An argument of a tree that is in numbers."""
    assert not isinstance(argument, str), f"{argument} has no value yet"
    return argument


def transformed(tree: Estimator, change: Callable[[Stage], Stage]) -> Estimator:
    """The tree with each stage changed, in the order of `all_stages`."""

    def visit(stage: Stage) -> Stage:
        members: dict[str, Any] = {
            name: transformed(member, change) for name, member in _members(stage).items()
        }
        return change(replace(stage, **members))

    return Estimator(tuple(map(visit, tree.stages)))


def with_arguments(tree: Estimator, value_of: Callable[[Argument], Argument]) -> Estimator:
    def change(stage: Stage) -> Stage:
        values: dict[str, Any] = {name: value_of(getattr(stage, name)) for name in stage.numbers}
        return replace(stage, **values)

    return transformed(tree, change)


def with_best(tree: Estimator, values: Iterable[Argument]) -> Estimator:
    """One value for each "best", in the order of `arguments`."""
    remaining = iter(values)
    return with_arguments(tree, lambda it: next(remaining) if it == BEST else it)


def interpolates_summaries(tree: Estimator) -> bool:
    """Whether this is min-norm on the rows or their summaries, whose risk has a bias apart."""
    return isinstance(tree.core, MinNorm) and all(isinstance(row, Batches) for row in tree.rows)


def _members(stage: Stage) -> dict[str, Estimator]:
    values = {field.name: getattr(stage, field.name) for field in fields(stage)}
    return {name: value for name, value in values.items() if isinstance(value, Estimator)}
