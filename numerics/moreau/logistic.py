"""The prox of the logistic loss, which has no closed form."""

import numpy as np

from batchrisk.numerics.formulas.compiled import ROUNDING, Floats
from batchrisk.numerics.formulas.points import Points, describe, evaluate, select

# In the sigmoid's tail a step gains about 1, and the doubles end near exp(710).
_MAX_STEPS = 1000


def logistic_push(points: Points) -> Floats:
    """The margin that the prox gains: Newton's method, kept inside the bracket [0, t]."""
    points = {name: points[name] for name in ("margin", "lam")}
    margin, step = points["margin"], evaluate("envelope_step", points)
    # From the sigmoid's inflection Newton's steps are monotone; from zero they can cycle.
    pushes, pending = np.clip(-margin, 0, step), np.arange(len(step))
    low, high = np.zeros_like(step), step
    for _ in range(_MAX_STEPS):
        push = pushes[pending]
        excess = evaluate("logistic_equation", points | {"push": push})
        low, high = np.where(excess < 0, push, low), np.where(excess > 0, push, high)
        pull = push - excess
        change = excess / (1 + pull * np.maximum(1 - pull / step, 0))
        settled = np.abs(change) <= 4 * ROUNDING * (push + np.minimum(push, 1) * np.abs(margin))
        proposal = push - change
        inside = (low <= proposal) & (proposal <= high)
        pushes[pending] = np.where(inside | settled, np.clip(proposal, low, high), (low + high) / 2)
        if settled.all():
            return pushes
        points = select(points, ~settled)
        pending, margin, step, low, high = (a[~settled] for a in (pending, margin, step, low, high))
    where = describe({name: values[0] for name, values in points.items()})
    raise ValueError(f"the logistic prox did not converge at {where}")
