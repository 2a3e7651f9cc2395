"""What is simulated: how data is drawn, and the estimator that meets it."""

from collections.abc import Callable
from dataclasses import dataclass

from batchrisk.numerics.estimators.solves import solves
from batchrisk.numerics.estimators.stages import Estimator
from batchrisk.numerics.formulas.compiled import Floats
from batchrisk.numerics.montecarlo.covariance import Covariance

QUANTITIES = ("risk", "bias", "noise")


@dataclass(frozen=True)
class Design:
    """The features. Experiments with equal designs share each drawn X.

    `features` names the coordinates' law. Without a covariance they are isotropic, and the
    signal's direction is drawn afresh for each trial.
    """

    n: int
    p: int
    features: str = "gaussian"
    covariance: Covariance | None = None

    @property
    def rank(self) -> int:
        """How many features vary."""
        return self.p - (self.covariance.spectrum.count(0) if self.covariance else 0)


@dataclass(frozen=True)
class Experiment:
    """A unit signal, noise of variance `nu`, and a tree in numbers or a user's function.

    With `parts`, the bias is measured too: the signal's energy outside the span of the rows
    that the estimator solves on.
    """

    design: Design
    nu: float
    fit: Estimator | Callable[[Floats, Floats], Floats]
    observed_share: float = 1.0
    parts: bool = False


def tail_warning(experiment: Experiment) -> str | None:
    """Why a sample mean and its error bar would mislead here, if they would."""
    design = experiment.design
    if not isinstance(experiment.fit, Estimator):
        return None
    noisy = experiment.nu > 0 or experiment.observed_share < 1
    fragile = [it for it in solves(experiment.fit, design.n, design.rank, noisy) if it.fragile]
    if not fragile:
        return None
    nearest = min(fragile, key=lambda solve: abs(solve.rows - solve.columns))
    what, size, p = nearest.what, nearest.rows, nearest.columns
    if abs(size - p) <= 1:
        return (
            f"the mean risk is infinite, because {what} ({size}) is within 1 of p = {p}: "
            "the sample mean and its standard error estimate nothing"
        )
    if abs(size - p) <= 3:
        return (
            f"the risk has infinite variance, because {what} ({size}) is within 3 of p = {p}: "
            "the standard error is not to be trusted"
        )
    return None
