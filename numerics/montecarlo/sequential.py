"""A mean that gets more trials until it is known well enough.

Work is counted by a model of its cost, never by the clock, so that results can be repeated.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

from batchrisk.numerics.formulas.compiled import Floats

SEED = 0
PRECISION = 0.002
FIRST_TRIALS = 256

# Costs are in microseconds of one core, roughly.
_FIRST_COST, _MOST_COST = 15e3, 5e5
_FEWEST_TRIALS = 4
# A standard error from fewer trials is too rough to stop on.
_TRIALS_TO_STOP = 30


def direct_cost(n: int, p: int, solved: float) -> float:
    """Drawing X, and the products of Gram matrices whose side is `solved`."""
    return n * p * (0.03 + 5e-5 * solved)


@dataclass
class RunningMean:
    """`draw(seed, trials)` gives a value a trial, at `cost` a trial and `overhead` a call."""

    draw: Callable[[int, range], Floats]
    cost: float
    overhead: float = 0.0
    first_trials: int = FIRST_TRIALS
    trials: int = 0
    mean: float = 0.0
    _squares: float = 0.0

    @property
    def stderr(self) -> float:
        """At least the mean's rounding, so that a simulated value never passes for exact."""
        return max(math.sqrt(self._squares / (self.trials - 1) / self.trials), math.ulp(self.mean))

    @property
    def lowest(self) -> float:
        """The least that the mean may well be, allowing for a rough error after few trials."""
        return self.mean - (3 + 12 / self.trials) * self.stderr

    @property
    def next_trials(self) -> int:
        """The total doubles at each step."""
        affordable = int(_FIRST_COST / self.cost)
        return self.trials or max(_FEWEST_TRIALS, min(affordable, self.first_trials))

    @property
    def next_cost(self) -> float:
        return self.overhead + self.next_trials * self.cost

    @property
    def finished(self) -> bool:
        precise = self.trials >= _TRIALS_TO_STOP and self.stderr <= PRECISION * self.mean
        return precise or (self.trials > 0 and 2 * self.next_cost > _MOST_COST)

    def advance(self) -> None:
        values = self.draw(SEED, range(self.trials, self.trials + self.next_trials))
        shift, share = float(values.mean()) - self.mean, len(values) / (self.trials + len(values))
        self._squares += len(values) * float(values.var()) + self.trials * share * shift**2
        self.mean += share * shift
        self.trials += len(values)

    def finish(self) -> None:
        while not self.finished:
            self.advance()
