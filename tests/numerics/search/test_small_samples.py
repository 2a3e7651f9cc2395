import json
import math
import subprocess
import sys

import numpy as np
import pytest

import batchrisk as br
from batchrisk.numerics.montecarlo.one_level import OneLevel
from batchrisk.numerics.montecarlo.sequential import PRECISION, RunningMean


@pytest.mark.parametrize(
    ("n", "p", "snr", "good", "risk"),
    [(30, 27, 4, (5, 6), 0.58), (20, 25, 4, (4, 5), 0.64), (30, 30, 10, (15,), 0.444)],
)
def test_sizes_without_a_formula_are_advised(n, p, snr, good, risk):
    advice = br.batch_advice(n=n, p=p, snr=snr)
    assert (advice.b in good, advice.status, advice.uncovered) == (True, "simulated", ())
    assert advice.risk == pytest.approx(risk, abs=0.005)
    assert 0 < advice.stderr <= PRECISION * advice.risk
    assert "simulated, standard error" in str(advice)
    report = br.risk_report("bmn", n=n, p=p, snr=snr, b=advice.b)
    assert (report.risk, report.stderr) == (advice.risk, advice.stderr)


def test_only_simulated_entries_have_a_standard_error():
    best = br.optimal_batch_size(n=20, p=[25, 200], snr=4)
    assert (best.stderr > 0).tolist() == [True, False]
    assert br.optimal_batch_size(n=20, p=200, snr=4).stderr is None
    report = br.risk_report("bmn", n=30, p=14, snr=4, b=[1, 2, 6, 15])
    assert report.status.tolist() == ["classical", "derived", "simulated", "derived"]
    assert np.isinf(report.risk).tolist() == [False, True, False, True]
    assert (report.stderr > 0).tolist() == [False, False, True, False]


@pytest.mark.parametrize(
    ("estimator", "p", "options"),
    [
        ("bmn", 27, {"b": 6}),
        ("sbmn", 8, {"b": 15}),
        pytest.param("tuned-bmn", 12, {"b": 24.5, "observed_share": 0.7}, marks=pytest.mark.slow),
        pytest.param("sbmn", 6, {"b": 1.5}, marks=pytest.mark.slow),
        pytest.param("ridge", 27, {"observed_share": 0.7}, marks=pytest.mark.slow),
        pytest.param("bmn", 27, {"levels": (2, 3)}, marks=pytest.mark.slow),
    ],
)
def test_simulated_risks_match_the_real_estimator(estimator, p, options):
    at = {"n": 30, "p": p, "snr": 4, **options}
    report, run = br.risk_report(estimator, **at), br.simulate(estimator, trials=1500, seed=1, **at)
    assert (report.formula, report.status) == ("simulated", "simulated")
    assert abs(report.risk - run.mean) < 4 * math.hypot(report.stderr, run.stderr)
    assert run.theory == run.limit != report.risk


@pytest.mark.parametrize(("n", "p", "b"), [(10, 12, 1), (10, 12, 10), (12, 10, 12), (13, 10, 13)])
def test_weighting_gives_honest_errors_where_the_variance_is_infinite(n, p, b):
    """Min-norm, whose risk is known. Plain sample means cover it too rarely."""
    values = OneLevel(n, p, b, np.array([0.25]), np.ones(1))(0, range(60_000)).reshape(30, -1)
    exact = br.risk("min-norm", n=n, p=p, snr=4)
    assert abs(values.mean() - exact) < 4 * values.std() / math.sqrt(values.size)
    covered = abs(values.mean(axis=1) - exact) < 2 * values.std(axis=1) / math.sqrt(2000)
    assert covered.sum() >= 25


@pytest.mark.parametrize(("p", "b"), [(12, 5), (6, 15), (6, 2)])
def test_label_weights_are_sampled_as_they_are_fitted(p, b):
    rng, real = np.random.default_rng(0), []
    for X in rng.standard_normal((2000, 30, p)):
        y = X[:, 0] + 0.5 * rng.standard_normal(30)
        weights = y.reshape(-1, b) / np.linalg.norm(y.reshape(-1, b), axis=1, keepdims=True)
        summaries = np.einsum("jb,jbp->jp", weights, np.c_[X, y].reshape(-1, b, p + 1))
        theta = np.linalg.lstsq(summaries[:, :p], summaries[:, p])[0]
        real.append(theta @ theta - 2 * theta[0] + 1)
    ours = OneLevel(30, p, b, np.array([0.25]), np.ones(1), by_labels=True)(0, range(2000))
    assert abs(np.mean(ours) - np.mean(real)) < 4 * math.sqrt((np.var(ours) + np.var(real)) / 2000)


def test_a_running_mean_is_that_of_all_its_trials():
    values = np.random.default_rng(0).normal(5, 1, 1 << 15)
    mean = RunningMean(lambda _, trials: values[trials], cost=1)
    mean.finish()
    seen = values[: mean.trials]
    assert mean.trials == 1 << 14  # The first power of 2 above (1 / 5 / PRECISION)**2.
    assert (mean.mean, mean.stderr) == pytest.approx((seen.mean(), seen.std(ddof=1) / 128))


def test_a_risk_without_a_finite_mean_is_infinite():
    assert br.risk("bmn", n=40, p=10, snr=4, levels=(2, 2)) == math.inf
    assert br.risk("ridge", n=30, p=[15, 16], snr=4, b=2, penalty=0).tolist() == [math.inf] * 2


def test_with_one_feature_every_b_is_least_squares():
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal((12, 1)), rng.standard_normal(12)
    assert br.estimate("bmn", X, y, b=6) == pytest.approx(np.linalg.lstsq(X, y)[0])
    assert br.risk("bmn", n=12, p=1, snr=4, b=[2, 6]) == pytest.approx(0.25 / 10)


@pytest.mark.slow
def test_two_unequal_batches_are_advised_where_they_gain():
    at = {"n": 60, "p": 60, "snr": 100}
    best, usual = br.optimal_batch_size(**at), br.optimal_batch_size(max_b=30, **at)
    assert (best.b > 30, best.risk < 0.8 * usual.risk) == (True, True)
    run = br.simulate("bmn", b=best.b, trials=1000, **at)
    assert abs(run.mean - best.risk) < 4 * math.hypot(run.stderr, best.stderr)


def test_what_would_take_long_is_refused_or_named():
    at = {"n": 10**6, "p": 10**5, "snr": 4}
    with pytest.raises(br.NoFormula, match="would take long"):
        br.risk("bmn", b=2, **at)
    with pytest.raises(br.NoFormula, match="snr >= 1e-100"):
        br.risk("bmn", n=30, p=27, b=6, snr=1e-200)
    advice = br.batch_advice(max_b=4, **at)
    assert (advice.uncovered, "Left out: 3 from b = 2" in advice.notes[-1]) == (((2, 4),), True)


def test_the_commands_label_what_is_simulated(cli):
    found = json.loads(cli("optimal-b --n 20 --p 25 --snr 4 --json").out)
    assert (found["status"], found["stderr"] > 0) == ("simulated", True)
    assert "standard error" in cli("risk bmn --n 20 --p 25 --snr 4 -b 5").out


def test_a_size_that_formulas_cover_needs_no_simulator():
    code = (
        "import sys, batchrisk as br; br.batch_advice(n=200, p=800, snr=4);"
        "br.risk('bmn', n=200, p=800, snr=4, b=2); print({'scipy', 'sympy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize("weights", ["min-norm", "labels"])
def test_the_regressor_considers_sizes_without_a_formula(weights):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((32, 30))
    y = X @ rng.standard_normal(30) / math.sqrt(30) + 0.5 * rng.standard_normal(32)
    model = br.BatchMinNormRegressor(fit_intercept=False, weights=weights).fit(X, y)
    assert 1 < model.batch_size_ <= 16  # Formulas cover only b = 1 here.
    assert "standard error" in model.reason_
