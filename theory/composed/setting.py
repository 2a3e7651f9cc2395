"""The calculus of composed estimators, as an exported result describes it."""

from batchrisk.theory.batch.setting import MODEL
from batchrisk.theory.core.setting import Setting

CALCULUS = Setting(
    r"""An estimator is composed of stages, through which the rows flow from left to right. An
    estimate's scatter is its squared length across $\beta$, so its risk is its scatter plus the
    square of one minus its overlap. A row has a target $T$, and the feature $Z$ along $\beta$. A
    stage that weights rows by their targets has the gain $\xi\, \mathbb{E}[T^2]$, which is 1 for
    the original rows. Where a stage applies a function to a target, the target is first divided by
    the root mean square of them all.""",
    (("T", "a row's target"), ("Z", "a row's feature along the signal")),
    MODEL,
)
