"""Moments of a batch's summary.

In the limit a summary has a label Y, a feature Z along the signal, and noise W = Y - Z.
"""

from batchrisk.theory.batch.record import Record
from batchrisk.theory.batch.setting import SUMMARIES
from batchrisk.theory.batch.sources import published
from batchrisk.theory.batch.symbols import b, b_minus_k, k, nu, xi
from batchrisk.theory.core.quantity import Quantity, as_written
from batchrisk.theory.core.record import derived

SETTING = SUMMARIES

_FROM_THE_LAW = derived("from the limiting distribution of a summary")

with as_written():
    FEATURE = Record(
        Quantity("summary_feature_moment", r"\mathbb{E}[Z^2]", 1 + k),
        "Power of a summary's feature along the signal",
        published("Section 7.2"),
    )
    CROSS = Record(
        Quantity("summary_cross_moment", r"\mathbb{E}[ZY]", b),
        "Product of a summary's feature and label",
        _FROM_THE_LAW,
    )
    LABEL = Record(
        Quantity("summary_label_moment", r"\mathbb{E}[Y^2]", b / xi),
        "Power of a summary's label",
        _FROM_THE_LAW,
    )
    NOISE = Record(
        Quantity("summary_noise_moment", r"\mathbb{E}[W^2]", nu * b_minus_k),
        "Power of a summary's noise",
        published("Section 7.2"),
    )
    NOISE_FEATURE = Record(
        Quantity("summary_noise_feature_moment", r"\mathbb{E}[WZ]", (b - 1) * (1 - xi)),
        "Product of a summary's noise and feature",
        _FROM_THE_LAW,
    )
    NOISE_SLOPE = Record(
        Quantity("summary_noise_slope", r"\mathbb{E}[W \mid Y]/Y", 1 - xi),
        "Share of a summary's label that is noise, on average",
        published("Section 8"),
    )
    SHRUNK_NOISE = Record(
        Quantity("shrunk_noise_moment", r"\mathbb{E}[(\xi Y - Z)^2]", 1 - xi),
        "Power of a summary's noise after shrinkage",
        published("Section 8"),
    )
