import json

import pytest

import batchrisk as br


def strict_json(text):
    return json.loads(text, parse_constant=pytest.fail)


def test_optimal_b_gives_advice(cli):
    run = cli("optimal-b --gamma 1.5 --snr 4")
    assert (run.status, run.err) == (0, "")
    for words in (
        "b = 3",
        "0.666276",
        "within 1%",
        "bound",
        "min-norm",
        "one row in b",
        "ridge",
        "zero",
    ):
        assert words in run.out


def test_json_is_strict_and_named_as_the_attributes(cli):
    advice = strict_json(cli("optimal-b --gamma 2 --snr 1 --json").out)
    assert (advice["b"], advice["b_real"], advice["risk"]) == ("inf", "inf", 1)
    report = strict_json(cli("risk min_norm --gamma 1 --snr-db 3 --json").out)
    assert (report["risk"], report["formula"]) == ("inf", "interpolation_risk")
    run = cli("simulate bmn --n 20 --p 30 --xi 0.8 --levels 2,2 --trials 5 --json")
    same = br.simulate("bmn", n=20, p=30, xi=0.8, levels=(2, 2), trials=5)
    assert strict_json(run.out)["samples"] == same.samples.tolist()
    assert "5/5" in run.err


def test_warnings_go_to_standard_error(cli):
    run = cli("simulate min-norm --n 20 --p 20 --snr 4 --trials 5 --json")
    assert "Warning: the mean risk is infinite" in run.err
    assert strict_json(run.out)["theory"] == "inf"


def test_list_and_latex(cli):
    assert [entry["name"] for entry in strict_json(cli("list --json").out)] == list(br.formulas())
    assert "published (reconstructed)" in cli("list").out
    assert cli("latex bmn_risk").out == br.formula("bmn_risk").latex() + "\n"
    assert "reconstructed" in cli("risk bmn --gamma 2 --snr 4 --bound upper").out


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("optimal-b --gamma -1 --snr 4", "gamma = -1"),
        ("optimal-b --gamma nan --snr 4", "gamma = nan"),
        ("optimal-b --gamma 1,5 --snr 4", "--gamma"),
        ("optimal-b --gamma 2 --xi 1.5", "0 < xi <= 1"),
        ("optimal-b --gamma 2 --xi 0.5 --snr 1", "exactly one"),
        ("optimal-b --gamma 2", "exactly one"),
        ("optimal-b --gama 2", "--gamma"),
        ("optimal --gamma 2", "optimal-b"),
        ("risk bmn --gamma 2 --snr 4 -b 0.5", "b = 0.5"),
        ("risk bmn --gamma 0.5 --snr 4 -b 2 --bound upper", "gamma*b > 1"),
        ("risk bnm --gamma 2 --snr 4", "'bmn'"),
        ("risk bmn --gamma 2 --snr 4 --levels 2;3", "list of numbers"),
        ("latex bmn_rsk", "'bmn_risk'"),
        ("latex", "--all"),
        ("latex bmn_risk -o /no/such/folder/x.tex", "No such file"),
        ("simulate bmn --n 10000000 --gamma 2 --snr 4", "memory"),
        ("verify --layer acuracy", "'accuracy'"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(cli, line, cause):
    run = cli(line)
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
    assert cause in run.err
