"""Moreau envelopes: the surrogate distribution and the complexity of a predictor."""

import sympy as sp

from batchrisk.theory.core.quantity import Quantity, as_written
from batchrisk.theory.core.record import Source
from batchrisk.theory.moreau.record import Record
from batchrisk.theory.moreau.setting import LEARNING
from batchrisk.theory.moreau.sources import consequence
from batchrisk.theory.moreau.symbols import (
    delta,
    eighth_moment,
    features,
    indices,
    label_floor,
    offset_error,
    signal_error,
    stray,
    tail_top,
    tail_trace,
    tail_variance,
    unexplained,
    weight_norm,
)

SETTING = LEARNING

_QUARTER, _HALF = sp.Rational(1, 4), sp.Rational(1, 2)

with as_written():
    SQUARE_TEST_LOSS = Record(
        Quantity(
            "square_population_loss",
            "L",
            unexplained + signal_error**2 + stray**2 + offset_error**2,
        ),
        "Population square loss, for any labels",
        Source("classical", "Least-squares estimation"),
    )

    L2_COMPLEXITY = Record(
        Quantity(
            "l2_complexity",
            r"C_{\delta}",
            weight_norm * (sp.sqrt(tail_trace) + sp.sqrt(2 * tail_top * sp.log(4 / delta))),
        ),
        "Complexity from the Euclidean norm",
        Source("classical", "Gaussian concentration, as used by Koehler et al. (2021)"),
    )
    L1_COMPLEXITY = Record(
        Quantity(
            "l1_complexity",
            r"C_{\delta}",
            weight_norm * sp.sqrt(2 * tail_variance * sp.log(4 * features / delta)),
        ),
        "Complexity from the sum of absolute coefficients",
        Source("classical", "The Gaussian tail and a union bound"),
    )
    PLUG_IN_COMPLEXITY = Record(
        Quantity("plug_in_complexity", "C", weight_norm * sp.sqrt(tail_trace)),
        "Euclidean complexity without its confidence term; no guarantee",
        consequence("by dropping that term, as the experiments of arXiv:2210.12082 do"),
    )

    GAUSSIAN_SQUARE_TAU = Record(
        Quantity("gaussian_square_tau", r"\tau_{\mathcal{N}}", sp.Integer(105) ** _QUARTER),
        "Moment ratio of the square loss, linear labels with Gaussian noise",
        consequence("from Gaussian moments"),
    )
    _gaussian = GAUSSIAN_SQUARE_TAU.value
    SQUARE_TAU = Record(
        Quantity("square_tau", r"\tau", _gaussian + eighth_moment**_QUARTER / unexplained),
        "A valid moment ratio of the square loss, any labels",
        consequence("by Minkowski's inequality"),
        (unexplained > 0,),
    )
    GAUSSIAN_ABSOLUTE_TAU = Record(
        Quantity("gaussian_absolute_tau", r"\tau", sp.Integer(3) ** _QUARTER * sp.sqrt(sp.pi / 2)),
        "Moment ratio of the absolute loss, linear labels with Gaussian noise",
        consequence("from Gaussian moments, with zero mean as the worst case found numerically"),
    )
    SQUARED_HINGE_TAU = Record(
        Quantity("squared_hinge_tau", r"\tau", (1 + _gaussian) / label_floor),
        "A valid moment ratio of the squared hinge loss",
        consequence("by Minkowski's inequality"),
        (label_floor <= _HALF,),
    )
    MARGIN_VC_DIMENSION = Record(
        Quantity("margin_vc_dimension", "h", indices + 3),
        "A valid VC dimension for losses that fall with the margin",
        consequence("by counting half-spaces"),
    )
