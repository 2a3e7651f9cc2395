import pickle

import mpmath
import numpy as np
import pytest
import sympy as sp

import batchrisk as br
from batchrisk.symbols import b, gamma, xi


def test_a_formula_is_plain_sympy_with_its_facts():
    formula = br.formula("BMN-risk")
    assert formula.expr.free_symbols == {gamma, xi, b}
    assert formula.expr.subs({gamma: 1, xi: sp.Rational(1, 2), b: 3}) == sp.Rational(11, 8)
    assert formula.domain == "gamma > 0, b >= 1 or inf, 0 < xi <= 1, gamma*b > 1"
    assert "reconstructed" in str(br.formula("bmn_upper_bound"))
    assert "reconstructed" in br.formula("bmn_upper_bound")._repr_latex_()


def test_every_formulas_symbols_are_offered():
    offered = {getattr(br.symbols, name) for name in br.symbols.__all__}
    assert all(formula.expr.free_symbols <= offered for formula in br.formulas().values())
    assert not hasattr(br.symbols, "gama")


def test_any_noise_argument_will_do():
    wiener = br.formula("wiener_coefficient")
    assert [wiener(snr=4), wiener(xi=0.8), wiener(snr=np.inf)] == pytest.approx([0.8, 0.8, 1])
    assert br.formula("bmn_risk")(gamma=2, snr_db=10) == br.formula("bmn_risk")(gamma=2, snr=10)


def test_thresholds():
    names = ("bmn_bound", "bmn", "sbmn_bound", "sbmn", "tuned_bmn")
    values = [br.formula(f"{name}_threshold")() for name in names]
    assert values == pytest.approx([0.647798871261, 0.5**0.5, 0.5, 0.5, 0.5], abs=1e-12)


def test_a_constant_broadcasts_and_integers_do_not_wrap():
    assert br.formula("tuned_bmn_interpolation_risk")(gamma=[1, 1, 1], snr=1).tolist() == [1, 1, 1]
    big = np.array([3 * 10**9])
    assert br.formula("bmn_polynomial")(gamma=big, b=big, xi=1) == pytest.approx(8.1e37)


def test_precise_has_every_digit():
    with mpmath.workdps(80):
        third = br.formula("min_norm_finite_bias").precise(50, n=1, p=3)
        assert abs(third - mpmath.mpf(2) / 3) < 1e-50
        value = br.formula("bmn_risk").precise(50, gamma="1.7", xi="0.8", b=2)
        exact = br.formula("bmn_risk").expr.subs({gamma: sp.S("17/10"), xi: sp.S("4/5"), b: 2})
        assert abs(value - mpmath.mpf(exact.p) / exact.q) < 1e-50
        tiny = br.formula("min_norm_risk_below").precise(50, gamma="0.5", snr_db="1005")
        assert abs(tiny * mpmath.mpf(10) ** mpmath.mpf("100.5") - 1) < 1e-49
        near = br.formula("min_norm_noise").precise(30, gamma="1." + "0" * 59 + "1", snr=1)
        assert abs(near / mpmath.mpf("1e60") - 1) < 1e-30
    assert br.formula("sbmn_risk").precise(gamma=1, xi=1, b="inf") == 0.5
    assert br.formula("bmn_polynomial").precise(gamma="1.5", xi="0.3", b=2) < 0
    assert mpmath.mp.dps == 15


def test_a_formula_pickles():
    formula = br.formula("ridge_risk")
    copy = pickle.loads(pickle.dumps(formula))
    assert copy(gamma=2, snr=4, penalty=1) == formula(gamma=2, snr=4, penalty=1)


@pytest.mark.parametrize("method", ["__call__", "precise"])
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"gamma": 0.5, "b": 2, "snr": 4}, r"needs gamma\*b > 1"),
        ({"gamma": 2, "xi": 0}, "xi = 0"),
        ({"gamma": float("nan"), "snr": 4}, "gamma = nan"),
        ({"gamma": float("inf"), "snr": 4}, "finite"),
        ({"snr": 4}, "needs gamma"),
        ({"gamma": 2}, "exactly one of"),
        ({"gamma": 2, "snr": 4, "penalty": 1}, "does not use penalty"),
        ({"gamma": "2 + 2", "snr": 4}, "gamma"),
        ({"gamma": "1e999999999", "snr": 4}, "gamma"),
    ],
)
def test_bad_arguments_are_named(method, arguments, message):
    with pytest.raises(ValueError, match=message):
        getattr(br.formula("bmn_risk"), method)(**arguments)


def test_an_unknown_name_gets_the_nearest():
    with pytest.raises(ValueError, match="did you mean 'bmn_risk'"):
        br.formula("bnm_risk")
