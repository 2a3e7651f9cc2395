"""Closed forms, LaTeX, optimal batch sizes and Monte Carlo for high-dimensional linear estimators.

Names load on first use, so that a number never waits for SymPy, SciPy or Matplotlib.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from batchrisk._advice import BatchAdvice, batch_advice
    from batchrisk._batch_rule import batch_rule_risk
    from batchrisk._bias_path import BiasPath, bias_path
    from batchrisk._check_formula import FormulaCheck, check_formula
    from batchrisk._derivation import Derivation, DerivationCheck, Step, derive
    from batchrisk._estimate import estimate
    from batchrisk._figures import Plot, figure
    from batchrisk._formula import Formula, formula, formulas
    from batchrisk._optimal import OptimalBatchSize, optimal_batch_size
    from batchrisk._prediction import prediction_risk
    from batchrisk._regressor import BatchMinNormRegressor
    from batchrisk._risk import RiskReport, risk, risk_report
    from batchrisk._simulate import Simulation, simulate
    from batchrisk._summaries import Summaries, SummaryStream, merge_summaries, summarise
    from batchrisk._sweep import Sweep, sweep
    from batchrisk._working import Working
    from batchrisk.numerics.estimators.stages import NoFormula

__all__ = [
    "BatchAdvice",
    "BatchMinNormRegressor",
    "BiasPath",
    "Derivation",
    "DerivationCheck",
    "Formula",
    "FormulaCheck",
    "NoFormula",
    "OptimalBatchSize",
    "Plot",
    "RiskReport",
    "Simulation",
    "Step",
    "Summaries",
    "SummaryStream",
    "Sweep",
    "Working",
    "batch_advice",
    "batch_rule_risk",
    "bias_path",
    "check_formula",
    "derive",
    "estimate",
    "figure",
    "formula",
    "formulas",
    "merge_summaries",
    "optimal_batch_size",
    "prediction_risk",
    "risk",
    "risk_report",
    "simulate",
    "summarise",
    "sweep",
]

_NAMES_BY_MODULE = {
    "_advice": ("BatchAdvice", "batch_advice"),
    "_batch_rule": ("batch_rule_risk",),
    "_bias_path": ("BiasPath", "bias_path"),
    "_check_formula": ("FormulaCheck", "check_formula"),
    "_derivation": ("Derivation", "DerivationCheck", "Step", "derive"),
    "_estimate": ("estimate",),
    "_figures": ("Plot", "figure"),
    "_formula": ("Formula", "formula", "formulas"),
    "_optimal": ("OptimalBatchSize", "optimal_batch_size"),
    "_prediction": ("prediction_risk",),
    "_regressor": ("BatchMinNormRegressor",),
    "_risk": ("RiskReport", "risk", "risk_report"),
    "_simulate": ("Simulation", "simulate"),
    "_summaries": ("Summaries", "SummaryStream", "merge_summaries", "summarise"),
    "_sweep": ("Sweep", "sweep"),
    "_working": ("Working",),
    "numerics.estimators.stages": ("NoFormula",),
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("batchrisk")
    if name in ("moreau", "symbols"):
        return import_module(f"batchrisk.{name}")
    for module, names in _NAMES_BY_MODULE.items():
        if name in names:
            globals()[name] = getattr(import_module(f"batchrisk.{module}"), name)
            return globals()[name]
    raise AttributeError(f"module 'batchrisk' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "moreau", "symbols"]
