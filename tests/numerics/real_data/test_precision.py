"""Rounding is relative to each column's own size."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import batchrisk as br
from batchrisk.numerics.estimators.least_squares import least_squares, ridge_path

COEFFICIENTS = np.array([1e-6, 2, 300])


def houses(n=200):
    """A price, a flag and a rate, in single precision."""
    rng = np.random.default_rng(0)
    columns = rng.uniform(1e5, 9e5, n), rng.integers(0, 2, n), rng.uniform(0, 0.01, n)
    X = np.column_stack(columns).astype(np.float32)
    return X, X @ COEFFICIENTS


@pytest.mark.parametrize("b", [1, 4])
def test_small_columns_are_not_rounding(b):
    X, y = houses()
    for found in (
        br.BatchMinNormRegressor(b).fit(X, y).coef_,
        br.summarise(X, y, b=b).solve(),
        br.estimate("bmn", X, y, b=b),
        br.estimate("averaging", X, y, b=20 * b),
    ):
        assert_allclose(found, COEFFICIENTS, rtol=1e-5)


def test_a_large_columns_rounding_is_dropped_though_it_outweighs_a_small_column():
    X, y = houses()
    in_dollars = X[:, 0] * np.float32(1.1)
    model = br.BatchMinNormRegressor(1).fit(np.column_stack([X, in_dollars]), y)
    price, flag, rate, dollars = model.coef_
    assert_allclose([price + 1.1 * dollars, flag, rate], COEFFICIENTS, rtol=1e-5)
    # The two prices share the weight, to the condition number times eps times the norm.
    assert price == pytest.approx(1e-6 / 2.21, abs=1e8 * 2.2e-16 * 300)


def test_a_column_that_is_constant_but_for_rounding_is_no_feature():
    X, y = houses()
    ones = (1 - X[:, 2] * 30) + X[:, 2] * 10 + X[:, 2] * 20
    assert np.ptp(ones) > 0
    noisy = y + np.random.default_rng(1).standard_normal(len(y))
    assert br.BatchMinNormRegressor(1).fit(np.column_stack([X, ones]), noisy).coef_[3] == 0


def test_many_rows_do_not_turn_correlated_columns_into_rounding():
    common, own = np.random.default_rng(0).standard_normal((2, 50_000))
    X = np.column_stack([common, common + 0.005 * own]).astype(np.float32)
    assert_allclose(br.estimate("min-norm", X, X @ [1.0, -1.0]), [1, -1], rtol=1e-6)


@pytest.mark.parametrize("shape", [(8, 20), (20, 8)])
@pytest.mark.parametrize("repeated", [False, True])
def test_the_path_is_the_solution_at_each_penalty(shape, repeated):
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal(shape), rng.standard_normal(shape[0])
    if repeated:
        X[1], X[:, 1] = X[0], X[:, 0]
    penalties = np.array([0, 1e-3, 1, np.inf])
    expected = [least_squares(X, y, penalty) for penalty in penalties]
    assert_allclose(ridge_path(X, y, penalties), expected, atol=1e-10)


def test_a_column_that_even_double_precision_loses_is_named():
    X, y = houses()
    with pytest.warns(UserWarning, match="the first at index 2, are so small beside"):
        br.BatchMinNormRegressor(1).fit(X * [1e6, 1, 1], y)
