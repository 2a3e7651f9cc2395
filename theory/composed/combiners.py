"""Composed estimators: scales and combiners."""

from batchrisk.theory.batch.sources import LEAST_SQUARES
from batchrisk.theory.batch.symbols import base_risk, overlap, scatter, workers
from batchrisk.theory.composed.symbols import (
    Record,
    Risk,
    factor,
    members,
    noise_power,
    other_overlap,
    other_scatter,
    shared_scatter,
)
from batchrisk.theory.core.quantity import Quantity, as_written
from batchrisk.theory.core.record import derived

_ISOTROPY = derived("from the rotational symmetry of the features")

o, v = overlap, scatter

with as_written():
    RISK = Risk(
        Quantity("composed_risk", "R", (1 - o) ** 2 + v),
        "Risk, as the error along the signal plus that across it",
        derived("the calculus of composed estimators"),
    )
    _ESTIMATES = (o**2 + v > 0,)
    TUNED_RISK = Risk(
        Quantity("tuned_composed_risk", r"R^{\star}", v / (o**2 + v)),
        "Risk of a composed estimator at its best scale",
        derived("the calculus of composed estimators"),
        _ESTIMATES,
        infinite=v,
    )
    TUNED_SCALE = Record(
        Quantity("tuned_composed_scale", r"c^{\star}", o / (o**2 + v)),
        "Best scale of a composed estimator",
        LEAST_SQUARES,
        _ESTIMATES,
        infinite=v,
    )

    SCALED = Record(
        Quantity("scaled_scatter", r"v_{\mathrm{scaled}}", factor**2 * v),
        "Scatter of a multiple",
        LEAST_SQUARES,
    )
    AVERAGED = Record(
        Quantity("averaged_scatter", r"v_{\mathrm{mean}}", v / workers),
        "Scatter of the mean of independent estimates",
        LEAST_SQUARES,
    )
    BAGGED = Record(
        Quantity(
            "bagged_scatter", r"v_{\mathrm{bag}}", v / members + (1 - 1 / members) * shared_scatter
        ),
        "Scatter of the mean of exchangeable estimates",
        LEAST_SQUARES,
        infinite=members,
    )
    SUMMED = Record(
        Quantity("summed_scatter", r"v_{\mathrm{sum}}", v + factor * shared_scatter),
        "Scatter of a sum, with one more of its terms' inner products",
        LEAST_SQUARES,
    )

    PART_NOISE = Record(
        Quantity("chain_noise_power", r"\nu_{\mathrm{part}}", noise_power / base_risk),
        "Noise level that a part of a chain meets, since its signal is the error so far",
        _ISOTROPY,
        (base_risk > 0,),
        infinite=base_risk,
    )
    CHAIN_OVERLAP = Record(
        Quantity("chain_overlap", r"o_{\mathrm{chain}}", o + other_overlap * (1 - o)),
        "Overlap of a chain after one more part",
        _ISOTROPY,
    )
    CHAIN_SCATTER = Record(
        Quantity(
            "chain_scatter",
            r"v_{\mathrm{chain}}",
            (1 - other_overlap) ** 2 * v + base_risk * other_scatter,
        ),
        "Scatter of a chain after one more part",
        _ISOTROPY,
    )
    DISTILLED = Record(
        Quantity(
            "distilled_scatter",
            r"v_{\mathrm{student}}",
            other_overlap**2 * v + (o**2 + v) * other_scatter,
        ),
        "Scatter of a student, from its teacher's and its own without noise",
        _ISOTROPY,
    )
