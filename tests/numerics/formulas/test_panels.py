"""Interpolation in panels against the function itself."""

import numpy as np
import pytest

from batchrisk.numerics.formulas.panels import by_panels

POINTS = np.random.default_rng(0).permutation(np.r_[np.geomspace(0.05, 20, 20_000), 1, 1, 3])


def test_a_smooth_function_is_called_at_few_points():
    called = []

    def function(x):
        called.extend(x)
        return np.exp(-x) + 1 / x

    values = by_panels(function, POINTS, apart=1)
    assert len(called) < len(POINTS) / 20
    assert values == pytest.approx(function(POINTS), rel=1e-12, abs=0)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: 1 + abs(x - 2.5),
        lambda x: np.where(x < 19.999, 1.0, 2.0),
        lambda x: np.where(x < 0.3, np.nan, np.where(x < 4, x, np.inf)),
        lambda x: np.sin(3 * x),
        lambda x: np.where(abs(x - 1) < 1e-3, 5.0, 1.0),
    ],
    ids=["kink", "jump at an end", "not finite", "zeros", "brief, where no panel may cross"],
)
def test_what_no_polynomial_follows_is_computed(function):
    expected = pytest.approx(function(POINTS), rel=1e-11, abs=0, nan_ok=True)
    assert by_panels(function, POINTS, apart=1) == expected
