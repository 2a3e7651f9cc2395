from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import sympy as sp

from batchrisk import Formula
from batchrisk.numerics.formulas import generated
from batchrisk.numerics.formulas.codegen.modules import (
    confirm_rewrites,
    generated_files,
    module_text,
)
from batchrisk.numerics.formulas.generated import FORMULAS
from batchrisk.numerics.formulas.user_formula import compile_checked
from batchrisk.numerics.verification.accuracy import check_accuracy, domain_points
from batchrisk.theory.batch.symbols import b, xi
from batchrisk.theory.catalogue import MAIN_RESULTS, RECORDS
from batchrisk.theory.core.parameter import Parameter
from batchrisk.theory.core.quantity import Quantity
from batchrisk.theory.core.record import Record, derived
from batchrisk.theory.core.symbols import symbol_for


def test_the_committed_code_is_not_stale():
    folder = Path(generated.__file__).parent
    committed = {path.name: path.read_text(encoding="utf-8") for path in folder.glob("*.py")}
    assert committed == generated_files(), "run `make generate`"


def test_a_rewrite_that_is_not_equal_is_refused():
    wrong = Quantity("wrong", "", b - (b - 1) * xi, stable=b * (1 - xi) - xi)
    with pytest.raises(ValueError, match="stable form of wrong"):
        confirm_rewrites(replace(RECORDS["bmn_risk"], value=wrong))


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=() if n in MAIN_RESULTS else pytest.mark.slow) for n in RECORDS]
)
def test_generated_code_matches_mpmath(name):
    result = check_accuracy(RECORDS[name], FORMULAS[name], seed=1, points=400)
    assert result.ok, result
    assert result.points >= (20 if RECORDS[name].parameters else 1)


def test_the_points_reach_the_edges():
    points = domain_points(RECORDS["bmn_risk"], FORMULAS["bmn_risk"], np.random.default_rng(0), 400)
    assert (points["gamma"] * points["b"] - 1).min() < 1e-12
    assert {1e-12, 1e20, np.inf} <= set(points["snr"])
    assert {1, 1e12, np.inf} <= set(points["b"])


@pytest.mark.parametrize(
    "flawed",
    [
        lambda gamma, xi, one_minus_xi: (1 - xi) / xi * gamma / (1 - gamma),
        lambda gamma, xi, one_minus_xi: one_minus_xi / xi * gamma / (1 - gamma) * (1 + 1e-11),
    ],
    ids=["cancels at high SNR", "slightly off"],
)
def test_the_accuracy_check_rejects_flawed_code(flawed):
    name = "min_norm_risk_below"
    assert not check_accuracy(RECORDS[name], replace(FORMULAS[name], function=flawed)).ok


@pytest.mark.parametrize("name", ["tilt", "lambda", "np", "my weight", "b", "share"])
def test_a_record_owns_its_parameters(name):
    table = (Parameter(name, r"\theta", "a tilt", above=-2, at_most=Fraction(1, 2)),)
    tilt = symbol_for(table[0])
    value = Quantity("tilted", "T", Quantity("share", "", 1 / (2 + tilt)) + 1)
    record = Record(value, "Tilted", derived("a test"), (tilt < 0,), table=table)
    formula = Formula(record, compile_checked(record))
    assert formula(**{name: -1.5}) == formula.precise(**{name: "-1.5"}) == 3
    assert r"\theta" in formula.latex()
    assert formula.domain.startswith(f"-2 < {name} <= 1/2")
    with pytest.raises(ValueError, match="out of range"):
        formula(**{name: -2})


@pytest.mark.parametrize("function", [sp.sign, sp.tanh, sp.erf, sp.sin, sp.cos, sp.Heaviside])
def test_code_is_generated_for_every_function_that_text_can_hold(function):
    table = (Parameter("s", "s", "anything"),)
    value = Quantity("f", "f", function(symbol_for(table[0])))
    namespace = {}
    exec(module_text("Test", [Record(value, "f", derived("a test"), table=table)]), namespace)
    expected = [float(function(sp.Rational(x))) for x in (-2, 0, 0.5)]
    assert namespace["f"](np.array([-2, 0, 0.5])) == pytest.approx(expected, rel=1e-14)
