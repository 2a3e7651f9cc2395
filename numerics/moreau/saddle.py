"""The saddle point that a ridge-penalised fit tends to."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import optimize

from batchrisk.numerics.formulas.compiled import Floats
from batchrisk.numerics.formulas.points import value_of
from batchrisk.numerics.moreau import expectation
from batchrisk.numerics.moreau.expectation import Predictor, average
from batchrisk.numerics.moreau.labels import Labels, LinearLabels, Nodes, rules_of
from batchrisk.numerics.moreau.loss import Loss

# Of the equations, each relative to the size of its terms.
MAX_RESIDUAL = 1e-7

# The searches stay among sizes whose squares are far from the ends of the doubles.
_LOG_LIMIT = 60.0
_LEAST_LOG_STEP = 0.01
_ROUGH_STEPS = 12


@dataclass(frozen=True)
class Problem:
    loss: Loss
    gamma: float
    penalty: float
    fit_intercept: bool
    penalize_intercept: bool


@dataclass(frozen=True)
class Solution:
    predictor: Predictor
    lam: float
    train_loss: float
    test_loss: float
    residual: float


@dataclass(frozen=True)
class _Moves:
    """Moments of D, the prediction minus its prox: E D^2, E D G, E D Z and E D."""

    power: float
    aligned: Floats
    stray: float
    mean: float


def solve(problem: Problem, labels: Labels, tolerance: float) -> Solution:
    expectation.require_suited(problem.loss, labels)
    coarse = next(rules_of(labels))
    values = coarse.folded or coarse.y[coarse.weights > 0]
    if not np.any(values) or (problem.fit_intercept and not coarse.folded and not np.ptp(values)):
        raise ValueError("the labels are constant, so there is nothing to fit")
    if problem.loss.least_squares:
        return square_solution(problem, labels, tolerance)
    return by_equations(problem, labels, tolerance)


def square_solution(problem: Problem, labels: Labels, tolerance: float) -> Solution:
    """The closed form, in which the labels count through their best affine fit alone."""
    best = expectation.best_affine(labels, tolerance)
    signal, unexplained, intercept = math.hypot(*best.aligned), best.unexplained, best.mean
    size = {"gamma": problem.gamma, "penalty": problem.penalty}
    lam, share = (value_of(f"square_ridge_{part}", **size) for part in ("lam", "shrinkage"))
    if not problem.fit_intercept:
        unexplained, intercept = unexplained + best.mean**2, 0.0
    elif problem.penalize_intercept:
        # The constant feature is then one more direction of the signal.
        signal, intercept = math.hypot(signal, best.mean), share * best.mean
    train, test, stray = (
        value_of(f"square_ridge_{part}", **size, unexplained=unexplained, label_signal=signal)
        for part in ("train_loss", "test_loss", "stray")
    )
    alike = next(rules_of(LinearLabels("", 1, signal, math.sqrt(unexplained))))
    centred = replace(problem, fit_intercept=False)
    residual = _residual(centred, alike, Predictor(np.array([share * signal]), stray, 0), lam)
    _require_solved(problem, residual)
    return Solution(Predictor(share * best.aligned, stray, intercept), lam, train, test, residual)


def by_equations(problem: Problem, labels: Labels, tolerance: float) -> Solution:
    """Solve on the coarsest rule, then polish on finer ones until the answer settles."""
    unknowns = _by_continuation(problem, next(rules_of(labels)))
    found: list[Solution] = []

    def polished(nodes: Nodes) -> Floats:
        nonlocal unknowns
        unknowns, residual = _root(problem, nodes, unknowns)
        _require_solved(problem, residual)
        predictor, lam = _unpack(problem, unknowns)
        train = _train_loss(nodes, replace(problem.loss, lam=lam), predictor)
        test = expectation.mean_loss(nodes, problem.loss, predictor)
        found.append(Solution(predictor, lam, train, test, residual))
        return np.array([train, test, math.hypot(predictor.stray, *predictor.aligned)])

    # A training loss can be all but zero, and is then judged against the other two.
    expectation.refined(polished, labels, tolerance, floor=1e-2)
    return found[-1]


def _require_solved(problem: Problem, residual: float) -> None:
    if not residual <= MAX_RESIDUAL:
        raise ValueError(
            f"the equations of the {problem.loss.name} loss did not converge at gamma = "
            f"{problem.gamma:g}, penalty = {problem.penalty:g}: their residual is {residual:.2g}, "
            f"and {MAX_RESIDUAL:g} is allowed. Extreme parameters cause this, and so do labels "
            "that the fit recovers exactly"
        )


def _by_continuation(problem: Problem, nodes: Nodes) -> Floats:
    """Root-finding needs a good start, so begin where the problem is well conditioned."""
    penalty = max(problem.penalty, problem.gamma / 4)
    start = replace(problem, penalty=penalty)
    unknowns, _ = _root(start, nodes, _rough_solution(start, nodes))
    log_step = 1.0
    while penalty > problem.penalty:
        lower = max(problem.penalty, penalty * math.exp(-log_step))
        attempt, residual = _root(replace(problem, penalty=lower), nodes, unknowns)
        if residual <= MAX_RESIDUAL:
            unknowns, penalty, log_step = attempt, lower, min(1.0, 2 * log_step)
        elif (log_step := log_step / 4) < _LEAST_LOG_STEP:
            _require_solved(problem, residual)
    return unknowns


def _rough_solution(problem: Problem, nodes: Nodes) -> Floats:
    """Fixed-point steps, each treating the loss as the parabola with its mean curvature."""
    gamma, penalty = problem.gamma, problem.penalty
    at, lam = Predictor(np.zeros(nodes.G.shape[1]), 1.0, 0.0), 1 + penalty / gamma
    for _ in range(_ROUGH_STEPS):
        moves = _moves(nodes, replace(problem.loss, lam=lam), at)
        share = float(np.clip(moves.stray / at.stray, 1e-9, 1 - 1e-9))
        aligned = (share * at.aligned - moves.aligned) / (share + penalty / lam)
        held = penalty / lam if problem.penalize_intercept else 0
        step = (moves.mean + held * at.intercept) / (share + held) if problem.fit_intercept else 0
        curvature = lam * share / (1 - share)
        better = curvature * value_of("square_ridge_lam", gamma=gamma, penalty=penalty / curvature)
        stray = math.sqrt(moves.power / gamma) * (curvature + lam) / (curvature + better)
        at, lam = Predictor(aligned, stray, at.intercept - step / 2), better
    linear = [*at.aligned, at.intercept] if problem.fit_intercept else at.aligned
    return np.array([*linear, math.log(at.stray), math.log(lam)])


def _root(problem: Problem, nodes: Nodes, start: Floats) -> tuple[Floats, float]:
    # The solver's own steps are relative to its unknowns, which stalls it where one is near zero.
    def equations(shifted: Floats) -> Floats:
        return _equations(problem, nodes, *_unpack(problem, start + shifted - 1))

    at_start = float(np.abs(equations(np.ones_like(start))).max())
    if at_start <= 1e-3 * MAX_RESIDUAL:
        return start, at_start
    found = optimize.root(equations, np.ones_like(start), tol=1e-10, options={"factor": 1})
    return start + found.x - 1, float(np.abs(found.fun).max())


def _unpack(problem: Problem, unknowns: Floats) -> tuple[Predictor, float]:
    """The unknowns are a, then b if it is fitted, then log s and log lam."""
    stray, lam = np.exp(np.clip(unknowns[-2:], -_LOG_LIMIT, _LOG_LIMIT)).tolist()
    if problem.fit_intercept:
        return Predictor(unknowns[:-3], stray, float(unknowns[-3])), lam
    return Predictor(unknowns[:-2], stray, 0.0), lam


def _residual(problem: Problem, nodes: Nodes, predictor: Predictor, lam: float) -> float:
    return float(np.abs(_equations(problem, nodes, predictor, lam)).max())


def _equations(problem: Problem, nodes: Nodes, predictor: Predictor, lam: float) -> Floats:
    """The slopes, scaled so that shrinking s or lam to zero does not pass for a solution."""
    *linear, stray_slope, lam_slope = _slopes(problem, nodes, predictor, lam)
    move = math.sqrt(problem.gamma) * predictor.stray
    return np.array(
        [
            *(slope / (2 * lam * move) for slope in linear),
            stray_slope / (2 * lam * problem.gamma * predictor.stray),
            math.log1p(max(lam_slope / move**2, -1 + 1e-15)),
        ]
    )


def _slopes(problem: Problem, nodes: Nodes, predictor: Predictor, lam: float) -> Floats:
    """The objective's derivatives in a, in b if it is fitted, in s and in lam."""
    moves = _moves(nodes, replace(problem.loss, lam=lam), predictor)
    linear = [
        (problem.penalty, *pair) for pair in zip(predictor.aligned, moves.aligned, strict=True)
    ]
    if problem.fit_intercept:
        penalty = problem.penalty * problem.penalize_intercept
        linear.append((penalty, predictor.intercept, moves.mean))
    shared = {"gamma": problem.gamma, "lam": lam, "stray": predictor.stray}
    return np.array(
        [
            *(
                value_of("saddle_aligned_slope", penalty=p, lam=lam, aligned=a, move_aligned=move)
                for p, a, move in linear
            ),
            value_of(
                "saddle_stray_slope", **shared, penalty=problem.penalty, move_stray=moves.stray
            ),
            value_of("saddle_lam_slope", **shared, move_power=moves.power),
        ]
    )


def _moves(nodes: Nodes, envelope: Loss, predictor: Predictor) -> _Moves:
    def integrands(yhat: Floats, y: Floats, u: Floats) -> list[Floats]:
        move = yhat - envelope.prox(yhat, y)
        return [move, move * u, move * move]

    mean, with_u, power = expectation.given_nodes(nodes, envelope, predictor, integrands)
    # Each Gaussian that went into u has its share of the product with u.
    per_sd = float(nodes.weights @ with_u) / expectation.residual_sd(nodes, predictor)
    aligned = (nodes.weights * mean) @ nodes.G
    if nodes.folded is not None:
        aligned = (predictor.aligned - nodes.folded[0]) * per_sd
    return _Moves(
        float(nodes.weights @ power), aligned, predictor.stray * per_sd, float(nodes.weights @ mean)
    )


def _train_loss(nodes: Nodes, envelope: Loss, predictor: Predictor) -> float:
    loss = replace(envelope, lam=None)
    (means,) = expectation.given_nodes(
        nodes, envelope, predictor, lambda yhat, y, _: [loss(envelope.prox(yhat, y), y)]
    )
    return average(nodes, means)
