"""Estimator names turned into numeric settings: the one place where theory tunes an estimator."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from batchrisk.numerics.estimators.batches import batch_count
from batchrisk.numerics.estimators.fit import Fit
from batchrisk.numerics.formulas.compiled import Floats
from batchrisk.numerics.formulas.points import Points
from batchrisk.numerics.inputs.checks import as_floats
from batchrisk.numerics.inputs.options import BMN_FAMILY, Choice
from batchrisk.numerics.inputs.shapes import int_if_whole
from batchrisk.numerics.montecarlo.covariance import Covariance
from batchrisk.numerics.montecarlo.experiment import Design, Experiment
from batchrisk.numerics.risk.correlated import correlated_risk
from batchrisk.numerics.risk.finite import best_row_count, best_worker_count, require_rows_for
from batchrisk.numerics.risk.limit import best_penalty, observed, scale_of
from batchrisk.numerics.risk.spectrum import Spectrum, spectrum_of


@dataclass(frozen=True)
class _UserFit:
    """A user's `function(X, y, b, xi)` with its last two arguments settled."""

    function: Callable[..., object]
    b: float
    xi: float

    def __call__(self, X: Floats, y: Floats) -> Floats:
        # Copies, because other estimators are about to see the same draw.
        result = self.function(X.copy(), y.copy(), self.b, self.xi)
        coefficients = as_floats("the estimator's result", result)
        if coefficients.shape != X.shape[1:] or not np.isfinite(coefficients).all():
            raise ValueError(
                f"the estimator must return p = {X.shape[1]} finite coefficients; it returned "
                f"shape {coefficients.shape} with {np.sum(~np.isfinite(coefficients))} not finite"
            )
        return coefficients


def experiment_for(
    choice: Choice,
    point: Points,
    parts: bool = False,
    features: str = "gaussian",
    covariance: Covariance | None = None,
) -> Experiment:
    """The simulation of one point, which holds n, p, gamma, the options and the noise level."""
    share = point["observed_share"].item() if "observed_share" in point else 1.0
    if parts and (choice.name not in ("min-norm", *BMN_FAMILY) or share < 1):
        raise ValueError(
            "bias and excess noise are told apart for min-norm and the BMN family only, "
            "with every feature observed"
        )
    if parts and covariance:
        raise ValueError("bias and excess noise are told apart for isotropic features only")
    fit: Callable[[Floats, Floats], Floats]
    if choice.function is None:
        fit = fit_for(choice, point)
        # The Wiener coefficient is the one setting that does not depend on the spectrum.
        if covariance and needs_noise(choice) and choice.name != "sbmn":
            fit = _retuned(fit, choice, point, spectrum_of(covariance))
    else:
        b = int_if_whole(point["b"].item())
        fit = _UserFit(choice.function, b, observed(point)["xi"].item())
    design = Design(int(point["n"][0]), int(point["p"][0]), features, covariance)
    return Experiment(design, 1 / point["snr"].item(), fit, share, parts)


def _retuned(fit: Fit, choice: Choice, point: Points, spectrum: Spectrum) -> Fit:
    if choice.name in ("averaging", "subsampled"):
        raise ValueError(f"with a spectrum, no formula finds the best {choice.name}; give b")
    chosen = correlated_risk(choice.name, observed(point), spectrum).chosen
    return replace(fit, scale=chosen["scale"].item(), penalty=chosen["penalty"].item())


def needs_noise(choice: Choice) -> bool:
    """Whether theory has to choose a setting."""
    return {
        "sbmn": True,
        "tuned-bmn": True,
        "ridge": "penalty" not in choice.values,
        "subsampled": not choice.values,
        "averaging": not choice.values,
    }.get(choice.name, False)


def fit_for(choice: Choice, point: Points) -> Fit:
    """The estimator for one point, which holds n, p, gamma, the options and any noise level."""
    point = observed(point)
    n = int(point["n"][0])
    b = float(point["b"][0]) if "b" in point else None
    if choice.name == "subsampled":
        return Fit(rows=int(best_row_count(point)[0]) if b is None else batch_count(n, b))
    if b is None:
        workers = point["workers"] if "workers" in point else best_worker_count(point)
        require_rows_for(workers, point["n"])
        return Fit(levels=(Fraction(n, int(workers[0])),), averaged=True)
    if choice.name == "averaging":
        return Fit(levels=(b,), averaged=True)
    levels = tuple(size for size in choice.levels or (b,) if size > 1)
    if choice.name != "ridge":
        return Fit(levels, scale=float(scale_of(choice.name, point)[0]))
    if "penalty" not in point:
        point = point | {"penalty": best_penalty(point | {"b": np.minimum(point["b"], n)})}
    return Fit(levels, penalty=float(point["penalty"][0]))
