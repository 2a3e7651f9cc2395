import csv
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import batchrisk as br

SAMPLE = Path(__file__).parents[1] / "samples" / "coefficients-format-1.csv"

# Oil is exactly 1 + 2 a - 3 b.
CLEAN = """air speed,größe,Oil
0.5,1.25,-1.75
1.5,0.25,3.25
-2,0.5,-4.5
3.25,2,1.5
4,-1.5,13.5
0,0,1
1e1,2.5,13.5
"""
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
FRAME = pd.read_csv(io.StringIO(CLEAN))


@pytest.fixture
def fit(cli, tmp_path):
    def run(content, *options, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return cli("fit", path, "--target", "oil", "--json", *options)

    return run


@pytest.fixture
def fit_arrays(cli, tmp_path):
    def run(*options, **arrays):
        np.savez(tmp_path / "data.npz", **arrays)
        return cli("fit", tmp_path / "data.npz", "--target", "y", *options)

    return run


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (CLEAN, ()),
        (GERMAN, ()),
        (GERMAN, ("--sep", ";")),
        (CLEAN.replace(",", ";"), ()),
        (CLEAN.replace(",", "\t"), ()),
        ("\ufeff" + GERMAN.replace("\n", "\r\n"), ()),
        ("\n \n" + CLEAN.replace("\n", "\n\n") + ",,\n", ()),
        (CLEAN.replace(",", " , ").replace("\n", " \n"), ()),
        (GERMAN.replace(";", " ; "), ()),
        (CLEAN.replace("\n", ",\n"), ()),
        ('"' + CLEAN.strip().replace(",", '","').replace("\n", '"\n"') + '"', ()),
        (GERMAN.replace(";", "\t"), ("--decimal", ",", "--sep", "tab")),
        (CLEAN.encode("cp1252"), ("--encoding", "cp1252")),
        (CLEAN.encode("utf-16"), ("--encoding", "utf-16")),
        ('The "corn trial\n\n' + GERMAN, ("--skip-rows", 1)),
        (CLEAN.replace("\n", ",note\n"), ("--ignore", "NOTE")),
        (CLEAN.replace("\n", ",größe\n"), ("--ignore", 4)),
        (CLEAN.replace("\n", ",water,protein\n"), ("--ignore", "water, protein")),
        (CLEAN.replace("\n", ',"größe,Oil"\n'), ("--ignore", "größe,Oil")),
        ("sep=;\n" + GERMAN, ()),
        (CLEAN.replace("-", "\N{MINUS SIGN}"), ()),
        (CLEAN.replace("0,0,1", "FALSE,False,TRUE"), ()),
    ],
)
def test_files_as_people_save_them(fit, content, options):
    report = json.loads(fit(content, *options).out)
    assert (report["n"], report["p"], report["b"]) == (7, 2, 1)
    assert report["features"] == ["air speed", "größe"]
    assert [*report["coef"], report["intercept"]] == pytest.approx([2, -3, 1])


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Corn trial\n" + CLEAN, ["row 1", "--skip-rows"]),
        ("Corn trial,,\n" + CLEAN, ["row 1", "--skip-rows"]),
        ("Trial\n" + GERMAN, ["row 1", "--skip-rows"]),
        ("\n" + CLEAN.replace("0.25", "n/a"), ["row 4, column 'größe' is 'n/a'", "--ignore"]),
        (CLEAN.replace("\n-2,", "\n\n,"), ["row 5, column 'air speed' is empty", "--ignore"]),
        (CLEAN.replace("0,0,1", "0,0"), ["row 7, column 'Oil' is empty"]),
        (CLEAN.replace("0,0,1", "0,0,1,2"), ["line 7", "--sep"]),
        (CLEAN.replace("air speed,", ""), ["line 2", "--sep"]),
        (CLEAN.replace("0,0,1", "0,1_0,1"), ["row 7", "'1_0'"]),
        (CLEAN.replace("0,0,1", "0,1e999,1"), ["row 7", "not a finite number"]),
        (CLEAN.replace("0,0,1", '0,"1,234",1'), ["row 7", "--decimal"]),
        (CLEAN.replace("0,0,1", '0,"0,1'), ["--sep"]),
        (GERMAN.replace("0;0;1", "0;1.234;1"), ["row 7", "'1.234'", "--decimal"]),
        ("a;oil\n1.234;5\n17;2.500\n", ["row 2, column 'a'", "thousands", "--decimal"]),
        (CLEAN.replace("air speed", "größe"), ["columns 1 and 2", "'größe'", "--ignore 2"]),
        (CLEAN.replace("air speed", "OIL"), ["columns 1 and 3", "--ignore 3"]),
        (CLEAN.replace("größe", ""), ["column 2 has no name", "--ignore 2"]),
        (CLEAN.replace("0,0,1", "NA,,1").replace("1.5,0.25", "1.5,"), ["speed' (1), 'größe' (2)"]),
        (CLEAN.replace("Oil", "fat"), ["--target 'oil'", "'fat'"]),
        (CLEAN.encode("cp1252"), ["--encoding"]),
        ("", ["no rows"]),
        ("a,oil\n", ["no rows below"]),
        ("a,oil\n1,2\n3,4\n", ["at least 5 distinct rows"]),
        ("a,oil\n" + "".join(f"{i * i},2\n" for i in range(6)), ["is 2 in every row"]),
    ],
)
def test_an_unusable_file_gets_one_line_with_the_place_and_the_remedy(fit, content, expected):
    run = fit(content)
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
    assert [text for text in expected if text not in run.err] == []


def write_table(names, separator):
    """As R's `write.table`, which gives the row names no cell in the header."""
    header, *rows = CLEAN.replace("air speed", '"air speed"').replace(",", separator).splitlines()
    return "\n".join([header, *map(f'"{{}}"{separator}{{}}'.format, names, rows)])


@pytest.mark.parametrize(
    "content",
    [
        FRAME.to_csv(),
        FRAME.set_axis([list("aaabbbb"), list("tuvwxyz")]).to_csv(),
        FRAME.set_axis(list("1234567")).to_csv(quoting=csv.QUOTE_NONNUMERIC, sep=";", decimal=","),
        write_table("1234567", "\t"),
        write_table("tuvwxyz", " "),
    ],
)
def test_row_names_are_left_out_and_that_is_said(fit, content):
    run = fit(content)
    report = json.loads(run.out)
    assert report["features"] == ["air speed", "größe"]
    assert report["coef"] == pytest.approx([2, -3])
    assert "row names" in run.err


def test_a_column_that_counts_the_rows_is_named(fit):
    content = FRAME.set_axis(range(101, 108)).to_csv(index_label="id")
    assert "column 'id' only counts the rows" in fit(content).err
    assert fit(content, "--ignore", "id").err == ""


@pytest.mark.parametrize("suffix", [".csv.gz", ".csv.zip", ".xlsx"])
def test_the_suffix_names_the_format(fit, tmp_path, suffix):
    path = tmp_path / f"saved{suffix}"
    (FRAME.to_excel if suffix == ".xlsx" else FRAME.to_csv)(path, index=False)
    assert fit(path.read_bytes(), name=path.name).out == fit(CLEAN).out
    damaged = fit(path.read_bytes()[:-30], name=path.name)
    assert (damaged.status, damaged.err.count("\n")) == (2, 1)


@pytest.mark.slow
def test_a_name_that_the_terminal_cannot_show_does_not_cost_the_report(tmp_path):
    (tmp_path / "data.csv").write_text(CLEAN.replace("Oil", "δ13C"), encoding="utf-8")
    command = [sys.executable, "-m", "batchrisk", "fit", tmp_path / "data.csv", "--target", "δ13C"]
    out = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert rb"\u03b413C" in out
    assert b"RidgeCV" in out


def test_the_coefficient_file_is_format_1_and_its_names_stay_text(fit, tmp_path):
    def read(path):
        with path.open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    fit(CLEAN.replace("air speed", "=1+1"), "-o", tmp_path / "out.csv")
    written, stored = read(tmp_path / "out.csv"), read(SAMPLE)
    for rows in (written, stored):
        assert [float(row.pop("coef")) for row in rows] == pytest.approx([2, -3, 1])
    assert written == stored
    assert written[0]["name"] == "'=1+1"


def test_the_data_file_is_never_overwritten(fit, tmp_path):
    (tmp_path / "link.csv").symlink_to(tmp_path / "data.csv")
    for name in ("data.csv", "link.csv"):
        assert "is the data file" in fit(CLEAN, "-o", tmp_path / name).err
        assert (tmp_path / "data.csv").read_text(encoding="utf-8") == CLEAN


def test_isotropic_data_gets_an_snr_and_the_regressors_fit(fit_arrays):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((100, 120))
    y = X[:, 0] + 0.7 * rng.standard_normal(100)
    report = json.loads(fit_arrays("--json", X=X, y=y).out)
    model = br.BatchMinNormRegressor().fit(X, y)
    assert (report["gamma"], report["isotropic"], report["b"]) == (1.2, True, model.batch_size_)
    assert report["coef"] == pytest.approx(model.coef_)
    assert list(map(float, report["snr_interval"])) == pytest.approx(model.snr_interval_)
    variances = np.linalg.eigvalsh(np.cov(X.T))
    assert report["effective_rank"] == pytest.approx(variances.sum() / variances[-1])
    assert report["winner"] == min(report["cv_error"], key=report["cv_error"].get)
    assert "95% interval" in fit_arrays(X=X, y=y).out


def test_the_errors_are_those_of_held_out_rows(fit_arrays):
    # Five rows in five folds are leave-one-out, which has a closed form.
    x, y = np.arange(5.0), np.array([1.0, 3, 2, 7, 4])
    leverage = 1 / 5 + (x - 2) ** 2 / 10
    residual = (y - np.polyval(np.polyfit(x, y, 1), x)) / (1 - leverage)
    errors = json.loads(fit_arrays("--json", x=x, y=y).out)["cv_error"]
    assert errors["min-norm"] == pytest.approx(np.mean(residual**2) / y.var())
    assert errors["mean"] == pytest.approx((5 / 4) ** 2)


def test_a_rival_that_wins_is_named(fit_arrays):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((50, 100)) / np.arange(1, 101) ** 2
    run = fit_arrays("-b", 10, X=X, y=X[:, 5])
    assert "does not apply" in run.out
    assert "wins here, by a margin beyond noise" in " ".join(run.out.split())
    assert "far from isotropic" in run.err


class Tripwire:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_an_archive_is_never_unpickled_and_its_faults_are_named(fit, fit_arrays, tmp_path):
    X, y = np.arange(12.0).reshape(6, 2), np.arange(6.0)
    objects = np.array([Tripwire(tmp_path / "tripped")])
    assert "--ignore 'extra'" in fit_arrays(X=X, y=y, extra=objects).err
    assert fit_arrays("--ignore", "extra", X=X, y=y, extra=objects).status == 0
    assert not (tmp_path / "tripped").exists()
    assert "shape (2, 6)" in fit_arrays(X=X.T, y=y).err
    assert "X[2, 1] is nan" in fit_arrays(X=np.where(X == 5, np.nan, X), y=y).err
    assert "for text files" in fit_arrays("--sep", ";", X=X, y=y).err
    assert "not an NPZ archive" in fit(CLEAN, name="text.npz").err
