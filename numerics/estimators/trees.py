"""Walks over a tree of stages, and what they tell of it."""

import ast
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields, replace
from fractions import Fraction
from functools import lru_cache
from typing import Any

from batchrisk.numerics.estimators.stages import (
    BEST,
    PAPERS_WEIGHTS,
    Argument,
    Batches,
    Estimator,
    MinNorm,
    Stage,
    Sum,
)
from batchrisk.theory.core.parameter import Parameter

# These always mean the whole problem's, so they are no parameters.
NOISE_NAMES = ("xi", "snr", "nu")
PROBLEM_NAMES = ("gamma", *NOISE_NAMES)
WEIGHT_NAMES = (PAPERS_WEIGHTS, "labels", "equal", "signs", "largest")

_CONSTANTS = ("pi", "inf", "oo")


def members(stage: Stage) -> tuple[Estimator, ...]:
    return stage.terms if isinstance(stage, Sum) else tuple(_member_fields(stage).values())


def all_stages(tree: Estimator) -> Iterator[Stage]:
    """Every stage at any depth, each after its members."""
    for stage in tree.stages:
        for member in members(stage):
            yield from all_stages(member)
        yield stage


def transformed(tree: Estimator, change: Callable[[Stage], Stage]) -> Estimator:
    """The tree with each stage changed, in the order of `all_stages`."""

    def visit(stage: Stage) -> Stage:
        if isinstance(stage, Sum):
            return change(Sum(tuple(transformed(term, change) for term in stage.terms)))
        changed: dict[str, Any] = {
            name: transformed(member, change) for name, member in _member_fields(stage).items()
        }
        return change(replace(stage, **changed))

    return Estimator(tuple(map(visit, tree.stages)))


def slots(tree: Estimator) -> list[tuple[Stage, Parameter, Argument]]:
    """Each argument, after its stage and what the stage says of it."""
    return [(it, slot, getattr(it, slot.name)) for it in all_stages(tree) for slot in it.numbers]


def best_slots(tree: Estimator) -> list[tuple[Stage, Parameter]]:
    return [(stage, slot) for stage, slot, argument in slots(tree) if argument == BEST]


def with_best(tree: Estimator, values: Iterable[Argument]) -> Estimator:
    """One value for each of `best_slots`."""
    remaining = iter(values)

    def change(stage: Stage) -> Stage:
        open_ = [slot.name for slot in stage.numbers if getattr(stage, slot.name) == BEST]
        chosen: dict[str, Any] = {name: next(remaining) for name in open_}
        return replace(stage, **chosen)

    return transformed(tree, change)


def shape_text(stage: Stage) -> str | None:
    """The expression in the stage's variable, if it has one."""
    shape = getattr(stage, stage.shape) if stage.shape else None
    named = isinstance(stage, Batches) and shape in WEIGHT_NAMES
    return shape if isinstance(shape, str) and not named else None


@lru_cache(maxsize=4096)
def names_in(argument: Argument) -> tuple[str, ...]:
    """The symbols of an argument, from left to right."""
    if not isinstance(argument, str):
        return ()
    nodes = list(ast.walk(ast.parse(argument)))
    called = [node.func for node in nodes if isinstance(node, ast.Call)]
    names = [node for node in nodes if isinstance(node, ast.Name) and node not in called]
    ordered = (node.id for node in sorted(names, key=lambda node: node.col_offset))
    return tuple(name for name in dict.fromkeys(ordered) if name not in _CONSTANTS)


def names_of(stage: Stage) -> list[str]:
    """The free symbols of one stage's own arguments, with "best" among them."""
    names = [name for slot in stage.numbers for name in names_in(getattr(stage, slot.name))]
    return names + [name for name in names_in(shape_text(stage) or 0) if name != stage.variable]


@lru_cache(maxsize=1024)
def parameters(tree: Estimator) -> tuple[str, ...]:
    names = dict.fromkeys(name for stage in all_stages(tree) for name in names_of(stage))
    return tuple(name for name in names if name not in (BEST, *PROBLEM_NAMES))


def needs_noise(tree: Estimator) -> bool:
    """Whether the noise level settles an argument."""
    return any(name in (BEST, *NOISE_NAMES) for it in all_stages(tree) for name in names_of(it))


def interpolates_summaries(tree: Estimator) -> bool:
    """Whether this is min-norm on the rows or their summaries, whose risk has a bias apart."""
    return isinstance(tree.core, MinNorm) and all(isinstance(row, Batches) for row in tree.rows)


def total_scale(tree: Estimator) -> float:
    return math.prod(float(scale.c) for scale in tree.scales)


def number(argument: Argument) -> float | Fraction:
    """An argument of a tree that is in numbers."""
    assert not isinstance(argument, str), f"{argument} has no value yet"
    return argument


def _member_fields(stage: Stage) -> dict[str, Estimator]:
    values = {field.name: getattr(stage, field.name) for field in fields(stage)}
    return {name: value for name, value in values.items() if isinstance(value, Estimator)}
