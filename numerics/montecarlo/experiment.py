"""What is simulated: how data is drawn, and the estimator that meets it."""

from collections.abc import Callable
from dataclasses import dataclass

from batchrisk.numerics.estimators.batches import size_counts
from batchrisk.numerics.estimators.fit import Fit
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
    """A unit signal, noise of variance `nu`, and an estimator.

    With `parts`, the bias is measured too: the signal's energy outside the span of the rows
    that the estimator solves on.
    """

    design: Design
    nu: float
    fit: Callable[[Floats, Floats], Floats]
    observed_share: float = 1.0
    parts: bool = False


def tail_warning(experiment: Experiment) -> str | None:
    """Why a sample mean and its error bar would mislead here, if they would."""
    fit, p = experiment.fit, experiment.design.rank
    noiseless = experiment.nu == 0 and experiment.observed_share == 1
    if not isinstance(fit, Fit) or noiseless or fit.penalty > 0 or fit.scale == 0:
        return None
    rows = experiment.design.n if fit.rows is None else fit.rows
    if rows == 0:
        return None
    suspects: list[tuple[str, int]] = []
    for b in fit.levels:
        counts = size_counts(rows, b)
        suspects += [("a batch's size", size) for size in counts if size > 1 or fit.averaged]
        rows = sum(counts.values())
    if not fit.averaged:
        # Least squares on more summaries than features is not thrown by a few wild ones.
        suspects = suspects if rows <= p + 1 else []
        suspects.append((f"the number of {'summaries' if fit.levels else 'rows'}", rows))
    what, size = min(suspects, key=lambda suspect: abs(suspect[1] - p))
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
