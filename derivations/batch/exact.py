"""The exact risk, on both sides of the interpolation point and at it."""

import sympy as sp

from batchrisk.derivations.batch.ingredients import (
    CONCENTRATION,
    across,
    in_the_limit,
    summary,
    u,
    woodbury,
)
from batchrisk.derivations.catalogue import derives
from batchrisk.derivations.engine.steps import Script
from batchrisk.theory.batch import bounds, exact, min_norm, model, summaries
from batchrisk.theory.batch.symbols import (
    D,
    b,
    excess,
    gamma,
    k,
    noise_form,
    nu,
    overlap,
    scale,
    shortfall,
    squared_norm,
    xi,
)
from batchrisk.theory.core.record import Record

_LIMITS = "Every form in it converges."


def squared_error(w: Script) -> sp.Expr:
    """The mean squared error of predicting a summary's label by u times its feature."""
    Y, Z = summary(w)
    return w.expectation(
        "Predict a summary's label by a multiple of its feature along the signal.",
        (Y - u * Z) ** 2,
        b / xi - 2 * b * u + (1 + k) * u**2,
        name="L(u)",
    )


def _scaled(
    w: Script, reason: str, general: Record, value: object, factor: object, below: bool
) -> sp.Expr:
    o, q = (
        (exact.OVERLAP_BELOW, exact.SQUARED_NORM_BELOW)
        if below
        else (exact.OVERLAP, exact.SQUARED_NORM)
    )
    at = {overlap: o.value, squared_norm: q.value} | ({} if factor is None else {scale: factor})
    return w.substitute(reason, general.value, at, value, name="R")


@derives(exact.OVERLAP)
def _overlap(w: Script) -> None:
    in_the_limit(w, _LIMITS, woodbury(w, "overlap"), exact.OVERLAP)


@derives(exact.SQUARED_NORM)
def _squared_norm(w: Script) -> None:
    in_the_limit(w, _LIMITS, woodbury(w, "norm"), exact.SQUARED_NORM)


@derives(exact.BIAS)
def _bias(w: Script) -> None:
    reason = "The bias is the rest of the signal. Its limit is the paper's upper bound."
    in_the_limit(w, reason, 1 - woodbury(w, "signal"), exact.BIAS)


_GAP = "The term that the paper drops is made of the same forms, so it converges too."


@derives(exact.BMN_GAP)
def _bmn_gap(w: Script) -> None:
    in_the_limit(w, _GAP, noise_form - woodbury(w, "noise"), exact.BMN_GAP)


@derives(exact.SBMN_GAP)
def _sbmn_gap(w: Script) -> None:
    Y, Z = summary(w)
    mixed = w.expectation(
        "SBMN's noise is that of the shrunk label.", (xi * Y - Z) * Z, -(1 - xi), name="M"
    )
    moments = (summaries.FEATURE.value, mixed, summaries.SHRUNK_NOISE.value)
    dropped = noise_form - woodbury(w, "noise")
    in_the_limit(w, _GAP, dropped, exact.SBMN_GAP, moments, tag=r"\mathrm{S}")


def _exact_risk(
    risk: Record, noise: Record, factor: sp.Expr, lower: Record, upper: Record, least: Record
) -> None:
    @derives(noise)
    def excess_noise(w: Script) -> None:
        total = _scaled(
            w,
            "The overlap and the norm give the risk.",
            model.SCALED_RISK,
            _written(risk),
            factor,
            False,
        )
        part = w.identity(
            "What the bias leaves of it is the paper's bound less the gap.",
            total - exact.BIAS.value,
            noise,
        )
        w.inequality("It is above the paper's lower bound.", least.value, "<=", part)

    @derives(risk)
    def whole_risk(w: Script) -> None:
        total = w.identity("Add the two parts.", exact.BIAS.value + noise.value, risk)
        if risk is exact.BMN:
            # Written out, so that neither risk is said to rest on the other.
            w.substitute("Batches of one row give min-norm's.", total, {b: 1}, min_norm.RISK.expr)
        w.inequality("The paper's lower bound holds.", lower.value, "<=", total)
        w.inequality("So does its upper bound.", upper.value, ">=", total)


def _written(risk: Record) -> sp.Expr:
    """The risk over one denominator."""
    if risk is exact.BMN:
        return (excess + nu * (b - k) + nu * b / excess) / D
    return (excess + (1 - xi) * (excess + b * xi) / excess) / D


_exact_risk(
    exact.BMN, exact.BMN_NOISE, sp.S.One, bounds.BMN_LOWER, bounds.BMN_UPPER, bounds.NOISE_LOWER
)
_exact_risk(
    exact.SBMN, exact.SBMN_NOISE, xi, bounds.SBMN_LOWER, bounds.SBMN_UPPER, bounds.SBMN_NOISE_LOWER
)


@derives(exact.TUNED_NOISE)
def _tuned_noise(w: Script) -> None:
    best = 1 - b * xi * excess / ((gamma * b - xi) * D)
    total = _scaled(w, "Take the best scale.", model.BEST_SCALED_RISK, best, None, False)
    w.identity(
        "Scaling leaves the span, and so the bias, as it was.",
        total - exact.BIAS.value,
        exact.TUNED_NOISE,
    )


@derives(exact.TUNED)
def _tuned(w: Script) -> None:
    total = w.identity(
        "Add the two parts.", exact.BIAS.value + exact.TUNED_NOISE.value, exact.TUNED
    )
    w.inequality("It improves on shrinking by xi.", exact.SBMN.value, ">=", total)


@derives(exact.BY_OPTIMISTIC_RATE)
def _by_optimistic_rate(w: Script) -> None:
    loss = squared_error(w)
    slack = w.assume(
        "Let a predictor have weight u along the signal and squared length v across it. At the "
        "min-norm interpolator the optimistic rate is an equality, so this difference is zero.",
        loss + across - gamma * b * across,
        name=r"\Gamma",
        citation="sharpness of the optimistic rate (arXiv:2210.12082), applied to the summaries",
    )
    needed = w.solve(
        "So interpolation needs this length.", slack, across, loss / excess, name="v(u)"
    )
    reason = "The min-norm interpolator has the least total norm."
    best = w.stationary(reason, u**2 + needed, u, b / D, kind="minimum", name=r"u^{\star}")
    risk = w.substitute(
        "Its risk follows.", (1 - u) ** 2 + needed, {u: best}, exact.BY_OPTIMISTIC_RATE
    )
    w.identity("Both routes agree.", risk, exact.BMN.value)


def _large_batch(risk: Record, limit: Record) -> None:
    derives(limit)(lambda w: w.limit("Let the batches grow.", risk.value, b, sp.oo, limit))


_large_batch(exact.BMN, exact.BMN_LARGE_BATCH)
_large_batch(exact.SBMN, exact.SBMN_LARGE_BATCH)
_large_batch(exact.TUNED, exact.TUNED_LARGE_BATCH)


@derives(exact.OVERLAP_BELOW)
def _overlap_below(w: Script) -> None:
    reason = (
        "With more summaries than features the solution is least squares. The other features are "
        "independent of the label, so its weight along the signal tends to the best multiple."
    )
    w.stationary(reason, squared_error(w), u, exact.OVERLAP_BELOW, kind="minimum")


@derives(exact.SQUARED_NORM_BELOW)
def _squared_norm_below(w: Script) -> None:
    o = exact.OVERLAP_BELOW.value
    left = w.substitute(
        "The rest of the label acts as noise.",
        squared_error(w),
        {u: o},
        nu * b / (1 + k),
        name="L_0",
    )
    spread = w.assume(
        "Least squares turns noise into squared length by the trace of an inverse Wishart matrix.",
        left * gamma * b / shortfall,
        name="v_0",
        citation=CONCENTRATION,
    )
    w.identity("Add the part along the signal.", o**2 + spread, exact.SQUARED_NORM_BELOW)


def _from_overlap_and_norm(
    record: Record, reason: str, general: Record, factor: object, below: bool
) -> None:
    derives(record)(lambda w: _scaled(w, reason, general, record, factor, below))


_from_overlap_and_norm(
    exact.TUNED_SCALE, "Divide the overlap by the norm.", model.BEST_SCALE, None, False
)
_from_overlap_and_norm(
    exact.TUNED_SCALE_BELOW, "Divide the overlap by the norm.", model.BEST_SCALE, None, True
)
_from_overlap_and_norm(exact.BMN_BELOW, "BMN is not scaled.", model.SCALED_RISK, 1, True)
_from_overlap_and_norm(exact.SBMN_BELOW, "SBMN is scaled by xi.", model.SCALED_RISK, xi, True)
_from_overlap_and_norm(
    exact.TUNED_BELOW, "Take the best scale.", model.BEST_SCALED_RISK, None, True
)


def _at_interpolation(record: Record, *sides: tuple[Record, str]) -> None:
    @derives(record)
    def limits(w: Script) -> None:
        for risk, side in sides:
            reason = f"Approach the interpolation point from {'above' if side == '+' else 'below'}."
            w.limit(reason, risk.value, gamma, 1 / b, record, side=side)


_at_interpolation(
    exact.INTERPOLATION,
    (exact.BMN, "+"),
    (exact.BMN_BELOW, "-"),
    (exact.SBMN, "+"),
    (exact.SBMN_BELOW, "-"),
)
_at_interpolation(exact.TUNED_INTERPOLATION, (exact.TUNED, "+"), (exact.TUNED_BELOW, "-"))
_at_interpolation(exact.NOISELESS_INTERPOLATION, (exact.BMN, "+"))
