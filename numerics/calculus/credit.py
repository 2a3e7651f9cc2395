"""Who had a composition's risk first."""

from batchrisk.numerics.estimators import stages
from batchrisk.numerics.estimators.stages import Estimator
from batchrisk.theory.batch.sources import HASTIE
from batchrisk.theory.composed import combiners, ensembles
from batchrisk.theory.core.record import Source


def source_of(tree: Estimator) -> Source:
    """The literature has plain fits, and their means on parts or subsets of the rows."""
    match tree.core:
        case _ if _is_plain_fit(tree):
            return HASTIE
        case stages.Average(member) if _is_plain_fit(member) and _keeps_the_law(tree):
            return ensembles.SPLIT_RIDGE.source
        case stages.Bag(member) if _is_plain_fit(member) and _keeps_the_law(tree):
            return ensembles.BAGGED_RIDGE.source
    return combiners.RISK.source


def _is_plain_fit(tree: Estimator) -> bool:
    return isinstance(tree.core, stages.MinNorm | stages.Ridge) and _keeps_the_law(tree)


def _keeps_the_law(tree: Estimator) -> bool:
    return all(isinstance(stage, stages.Subsample) for stage in tree.rows)
