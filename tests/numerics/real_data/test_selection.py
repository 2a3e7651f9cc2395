"""Label weights, the cross-validated penalty, and the cost of compression."""

import json
import pickle

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge, RidgeCV

import batchrisk as br
from batchrisk import BatchMinNormRegressor as Regressor
from batchrisk.numerics.real_data.cross_validation import assign_folds

ADVISED = {"weights": "labels", "penalty": "auto"}
RULES = {
    "labels": lambda y: y,
    "equal": np.ones_like,
    "signs": np.sign,
    "largest": lambda y: 1.0 * (np.abs(y) == np.abs(y).max()),
}


def correlated(n, p=60, noise=0.5, seed=0):
    """Variances that fall as 1/i^2, and a signal of variance 1 on the first four features."""
    rng = np.random.default_rng(seed)
    Z = rng.standard_normal((n, p))
    return Z / np.arange(1, p + 1), Z[:, :4].sum(axis=1) / 2 + noise * rng.standard_normal(n)


def by_definition(X, y, b, rule):
    table = np.column_stack([X - X.mean(axis=0), y - y.mean()])
    batches = np.split(table, range(b, len(y), b))
    rows = np.array([rule(one[:, -1]) @ one / np.linalg.norm(rule(one[:, -1])) for one in batches])
    return rows[:, :-1], rows[:, -1]


def predict_by_definition(X, y, b, rule, penalty, new):
    rows, labels = by_definition(X, y, b, rule)
    ridge = Ridge(len(labels) * penalty, fit_intercept=False).fit(rows, labels)
    return ridge.predict(new - X.mean(axis=0)) + y.mean()


@pytest.mark.parametrize("weights", RULES)
@pytest.mark.parametrize("offset", [0, 1000])
def test_each_rule_is_its_definition_by_every_route(weights, offset):
    X, y = correlated(47)
    X, y = X + offset, y + offset
    rows, labels = by_definition(X, y, 4, RULES[weights])
    expected = Ridge(len(rows) * 0.01, fit_intercept=False).fit(rows, labels).coef_
    options = {"b": 4, "weights": weights, "x_mean": X.mean(axis=0), "y_mean": y.mean()}
    stream = br.SummaryStream(**options).add(X[:9], y[:9]).add(X[9:], y[9:])
    with pytest.warns(UserWarning, match="weights='labels' and penalty='auto'"):
        model = Regressor(4, weights=weights, penalty=0.01).fit(X, y)
    assert_allclose(model.coef_, expected, atol=1e-8)
    assert model.predict(X).mean() == pytest.approx(y.mean())
    for summaries in (br.summarise(X, y, **options), stream.summaries()):
        assert_allclose(summaries.solve(penalty=0.01), expected, atol=1e-8)


@pytest.mark.slow
def test_workers_use_the_weights(client):
    X, y = correlated(47)
    there = br.summarise(da.from_array(X, (9, 60)), y, b=4, weights="labels", client=client)
    assert_allclose(there.X, br.summarise(X, y, b=4, weights="labels").X)


@pytest.mark.parametrize("intercept", [False, True])
def test_shuffled_and_fractional_batches_of_labels(intercept):
    X, y = np.split(np.random.default_rng(0).standard_normal((40, 61)), [60], axis=1)
    y, order = y.ravel(), np.random.default_rng(7).permutation(40)
    means = {"x_mean": X.mean(axis=0), "y_mean": y.mean()} if intercept else {}
    model = Regressor(1.5, weights="labels", shuffle=True, random_state=7, fit_intercept=intercept)
    expected = br.summarise(X[order], y[order], b=1.5, weights="labels", **means).solve()
    assert_allclose(model.fit(X, y).coef_, expected, atol=1e-12)


def test_summaries_keep_their_rule_and_choose_no_penalty():
    X, y = correlated(48)
    pairs = br.summarise(X, y, b=2, weights="labels")
    assert_allclose(pairs.summarise(3).X, br.summarise(X, y, b=6, weights="labels").X)
    with pytest.raises(ValueError, match="part 1 has 'min-norm' weights"):
        br.merge_summaries(pairs, br.summarise(X, y, b=2))
    with pytest.raises(ValueError, match="cannot stand in for held-out rows"):
        pairs.solve(penalty="auto")


def test_held_out_rows_are_in_no_summary_that_predicts_them():
    X, y = correlated(250)
    model, (fold,) = Regressor(5, **ADVISED).fit(X, y), assign_folds(X, 0)
    found = np.empty(len(y))
    for hidden in (fold == number for number in range(5)):
        seen = X[~hidden], y[~hidden]
        found[hidden] = predict_by_definition(*seen, 5, RULES["labels"], model.penalty_, X[hidden])
    assert model.cv_errors_ == {5: pytest.approx(np.mean((found - y) ** 2) / y.var())}
    expected = predict_by_definition(X, y, 5, RULES["labels"], model.penalty_, X)
    assert_allclose(model.predict(X), expected)


def test_the_advised_fit_is_near_ridge_and_never_much_worse_than_the_mean():
    (X, y), (new, labels) = correlated(100), correlated(5000, seed=1)

    def error(model, y=y, labels=labels):
        return np.mean((model.fit(X, y).predict(new) - labels) ** 2)

    assert error(Regressor(**ADVISED)) < 1.15 * error(RidgeCV(np.geomspace(1e-6, 1e3, 37)))
    noise = np.random.default_rng(2).standard_normal(5100)
    for b in (2, 4, 8):
        assert error(Regressor(b, **ADVISED)) < labels.var()
        assert error(Regressor(b, **ADVISED), noise[:100], noise[100:]) < 1.05 * noise.var()


def test_the_penalty_follows_the_unit_of_the_features():
    X, y = correlated(40)
    usual, scaled = (Regressor(2, **ADVISED).fit(unit * X, y / unit) for unit in (1, 1e30))
    assert scaled.penalty_ == pytest.approx(1e60 * usual.penalty_)
    with pytest.raises(ValueError, match="rescale"):
        Regressor(2, **ADVISED).fit(1e200 * X, y)


@pytest.mark.filterwarnings("ignore:the features are far from isotropic")
@pytest.mark.parametrize(("b", "said"), [("auto", "breaks down"), (16, "It failed")])
def test_a_choice_that_does_not_survive_the_refit_is_never_returned(b, said):
    # On this draw b = 16 has the best folds, and with their scale a training R^2 of -46.
    rng = np.random.default_rng(11)
    Z = rng.standard_normal((40, 30))
    X, y = Z * 0.5 ** np.arange(30), Z[:, 0] + 0.5 * rng.standard_normal(40)
    model = Regressor(b, shrinkage="tuned").fit(X, y)
    assert min(model.cv_errors_, key=model.cv_errors_.get) == 16
    assert model.score(X, y) >= 0
    assert said in model.reason_


def test_a_model_pickled_without_weights_still_works():
    model = Regressor(1).fit(np.eye(3), [1, 2, 3])
    del model.weights
    assert pickle.loads(pickle.dumps(model)).get_params()["weights"] == "min-norm"


def test_compression_counts_the_bytes_and_holds_rows_out():
    X, y = correlated(70)
    table, (fold,) = br.compression(X, y, penalty=0.01, tolerance=0.5), assign_folds(X, 0)
    assert [row["b"] for row in table.rows] == [1, 2, 4, 8, 16]
    row = table.rows[2]
    assert row["bytes"] == br.summarise(X, y, b=4).nbytes
    for name, rule in (("error", np.copy), ("subsampled_error", lambda y: np.eye(len(y))[0])):
        squares = 0
        for hidden in (fold == number for number in range(5)):
            found = predict_by_definition(X[~hidden], y[~hidden], 4, rule, 0.01, X[hidden])
            squares += np.sum((found - y[hidden]) ** 2)
        assert row[name] == pytest.approx(squares / len(y) / y.var())
    ratios = {row["b"]: row["error"] / table.rows[0]["error"] for row in table.rows}
    assert 1 < table.largest_b < 16
    assert ratios[table.largest_b] <= 1.5 < min(ratios[b] for b in ratios if b > table.largest_b)


def test_the_command_gives_the_table_and_the_plot(cli, tmp_path):
    X, y = correlated(30, 5)
    np.savez(data := tmp_path / "data.npz", X=X, y=y)
    line, plot = "fit --target y --compression -b 2,5 --tolerance 1", tmp_path / "cost.svg"
    found = json.loads(cli(line, data, "--json", "--plot", plot).out)
    assert found["rows"] == list(br.compression(X, y, b=[2, 5]).rows)
    assert (found["weights"], found["tolerance"]) == ("labels", 1)
    assert repr(found["rows"][1]["error"]) in plot.with_suffix(".csv").read_text()
    assert r"\toprule" in cli(line, data, "--penalty", 1, "--latex").out
    assert "go with --compression" in cli("fit --target y --tolerance 1", data).err
    assert "--plot" in cli(line, data, "-o", plot).err


def test_fit_always_shows_the_advised_fit(cli, tmp_path):
    X, y = correlated(30, 5)
    np.savez(data := tmp_path / "data.npz", X=X, y=y)
    plain = json.loads(cli("fit --target y -b 3 --json", data).out)
    own = json.loads(cli("fit --target y -b 3 --json --weights labels --penalty auto", data).out)
    assert plain["cv_error"]["labels-auto"] == own["cv_error"]["bmn"] != plain["cv_error"]["bmn"]
    assert own["penalty"] == Regressor(3, **ADVISED).fit(X, y).penalty_
