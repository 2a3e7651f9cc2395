"""What a user asks of a fit to real data, checked."""

from dataclasses import dataclass

from batchrisk.numerics.estimators.stages import BEST, Scale
from batchrisk.numerics.estimators.summaries import WEIGHT_RULES, Weights
from batchrisk.numerics.inputs.checks import one_number, require_flags, whole_number
from batchrisk.numerics.inputs.names import match_name

SCALES = {"none": Scale(1), "wiener": Scale("xi"), "tuned": Scale(BEST)}


@dataclass(frozen=True)
class Request:
    """`b` and `penalty` are None for "auto"; `shrinkage` is a name or a factor."""

    b: float | None
    shrinkage: str | float
    penalty: float | None
    weights: Weights
    intercept: bool
    shuffle: bool
    seed: int


def checked_request(
    b: object,
    shrinkage: object,
    penalty: object,
    weights: object,
    intercept: object,
    shuffle: object,
    seed: int,
) -> Request:
    require_flags(fit_intercept=intercept, shuffle=shuffle)
    if shrinkage is None or isinstance(shrinkage, str):
        factor: str | float = match_name("shrinkage", shrinkage or "none", SCALES)
    else:
        factor = one_number("shrinkage", shrinkage, like="scale")
    return Request(
        None if _is_auto("batch_size", b) else one_number("batch_size", b, like="b", infinite=True),
        factor,
        None if _is_auto("penalty", penalty) else one_number("penalty", penalty),
        WEIGHT_RULES[weights_name(weights)],
        bool(intercept),
        bool(shuffle),
        whole_number("the seed", seed, at_least=0),
    )


def weights_name(weights: object) -> str:
    return match_name("weights", weights, WEIGHT_RULES)


def _is_auto(name: str, value: object) -> bool:
    if isinstance(value, str) and value.lower() != "auto":
        raise ValueError(f"{name} must be 'auto' or a number, not {value!r:.80}")
    return isinstance(value, str)
