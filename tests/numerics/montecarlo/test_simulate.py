import numpy as np
import pytest

import batchrisk as br

SMALL = {"n": 20, "p": 40, "snr": 4, "b": 2, "trials": 30}


def test_it_is_reproducible_from_its_seed():
    first, again, other = (br.simulate("bmn", **SMALL, seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(first.samples, again.samples)
    assert not np.intersect1d(first.samples, other.samples).size
    assert first.mean == pytest.approx(np.mean(first.samples))
    assert first.stderr == pytest.approx(np.std(first.samples, ddof=1) / 30**0.5)


def test_it_runs_the_estimators_that_users_get():
    def own(X, y, b, xi):
        estimate = br.estimate("sbmn", X, y, b=b, xi=xi)
        X[:], y[:] = 0, 0
        return estimate

    settings = SMALL | {"b": [2, 3]}
    assert br.simulate(own, **settings).samples == pytest.approx(
        br.simulate("sbmn", **settings).samples
    )


def test_arrays_share_their_draws_and_match_scalars():
    together = br.simulate("bmn", **SMALL | {"b": [[2], [5]], "snr": [1, 4, 9]})
    assert together.samples.shape == (2, 3, 30)
    assert np.array_equal(together.samples[0, 1], br.simulate("bmn", **SMALL).samples)


def test_parts_add_up():
    run = br.simulate("sbmn", **SMALL, parts=True)
    assert run.bias + run.noise == pytest.approx(run.mean)
    assert br.simulate("sbmn", **SMALL).bias is None


@pytest.mark.parametrize(
    ("estimator", "setting", "message"),
    [
        ("min-norm", {"n": 20, "p": 21}, "mean risk is infinite"),
        ("min-norm", {"n": 20, "p": 18}, "infinite variance"),
        ("sbmn", {"n": 40, "p": 23, "b": 2}, r"variance.*summaries \(20\)"),
        ("bmn", {"n": 40, "p": 10, "b": 10}, "mean risk is infinite.*batch's size"),
        ("averaging", {"n": 40, "p": 8, "b": 10}, "variance.*batch's size"),
        ("subsampled", {"n": 40, "p": 20, "b": 2}, "mean risk is infinite"),
        ("ridge", {"n": 20, "p": 20, "penalty": 0}, "mean risk is infinite"),
    ],
)
def test_it_warns_where_a_moment_does_not_exist(estimator, setting, message):
    with pytest.warns(UserWarning, match=message):
        assert not br.simulate(estimator, snr=4, trials=2, **setting).reliable


@pytest.mark.parametrize(
    ("estimator", "setting"),
    [
        ("min-norm", {"n": 20, "p": 24, "snr": 4}),
        ("min-norm", {"n": 20, "p": 20, "snr": np.inf}),
        ("ridge", {"n": 20, "p": 20, "snr": 4}),
        ("bmn", {"n": 100, "p": 5, "b": 5, "snr": 4}),
    ],
)
def test_it_is_silent_elsewhere(estimator, setting):
    assert br.simulate(estimator, trials=2, **setting).warnings == ()


def test_progress_goes_to_standard_error(capsys):
    br.simulate("bmn", **SMALL, progress=True)
    out, err = capsys.readouterr()
    assert (out, "30/30" in err) == ("", True)


@pytest.mark.parametrize(
    ("estimator", "change", "message"),
    [
        ("bmn", {"n": 10**7, "p": 10**7}, "GB of memory"),
        ("bmn", {"trials": 10**14}, "trials = .* GB of memory"),
        ("bmn", {"trials": 1}, "trials = 1"),
        ("bmn", {"seed": -1}, "seed = -1"),
        ("bmn", {"jobs": 0}, "jobs = 0"),
        ("bmn", {"method": "reduce"}, "did you mean 'reduced'"),
        ("bmn", {"n": None}, "needs a size"),
        ("ridge", {"parts": True}, "min-norm and the BMN family"),
        (lambda X, y: y, {}, r"fit\(X, y, b, xi\)"),
        (lambda X, y, b, xi: y, {}, "p = 40 finite coefficients"),
    ],
)
def test_bad_input_is_named(estimator, change, message):
    with pytest.raises(ValueError, match=message):
        br.simulate(estimator, **SMALL | change)
