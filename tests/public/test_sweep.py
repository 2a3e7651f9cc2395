import csv
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

import batchrisk as br

SAMPLE = Path(__file__).parents[1] / "samples" / "sweep-format-1.csv"
GRID = {"n": 20, "gamma": 2, "snr": [1, 4], "b": [2, 3], "trials": 20}


def sweep(**change):
    return br.sweep(["min-norm", "sbmn"], **GRID | change)


def test_each_row_has_theory_and_equals_a_simulation(tmp_path):
    table = sweep(output=tmp_path / "table.csv")
    assert [(row["estimator"], row["b"]) for row in table.rows[:3]] == [
        ("min-norm", 1),
        ("sbmn", 2),
        ("sbmn", 3),
    ]
    alone = br.simulate("sbmn", n=20, gamma=2, snr=4, b=3, trials=20)
    last = table.rows[-1]
    assert (last["mean"], last["stderr"], last["theory"]) == pytest.approx(
        (alone.mean, alone.stderr, alone.theory)
    )
    stored = pd.read_csv(tmp_path / "table.csv")
    assert stored["mean"].tolist() == pytest.approx(table.to_frame()["mean"].tolist())


def test_a_stored_file_of_format_1_is_read_and_left_unchanged(tmp_path):
    copy = Path(shutil.copy(SAMPLE, tmp_path))
    with SAMPLE.open() as file:
        means = [float(row["mean"]) for row in csv.DictReader(file)]
    assert [row["mean"] for row in sweep(output=copy).rows] == means
    assert copy.read_bytes() == SAMPLE.read_bytes()


def test_a_file_cut_anywhere_resumes_to_the_same_table(tmp_path):
    path = tmp_path / "table.csv"
    whole, content = sweep(output=path, trials=2), path.read_bytes()
    for length in [
        0,
        *range(content.index(b"\n"), len(content), 37),
        len(content) - 2,
        len(content) - 1,
    ]:
        path.write_bytes(content[:length])
        assert sweep(output=path, trials=2) == whole
        assert path.read_bytes() == content


def test_a_file_saved_again_on_windows_resumes(tmp_path):
    path = tmp_path / "table.csv"
    whole = sweep(output=path)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert sweep(output=path) == whole


@pytest.mark.parametrize(
    ("change", "edit"),
    [
        ({"seed": 1}, str),
        ({"trials": 21}, str),
        ({"b": [2, 3, 4]}, str),
        ({}, lambda text: text.replace("0.", "1.", 4)),
        ({}, lambda text: text.replace(",1,c", ",2,c")),
        ({}, lambda text: "my,own\n1,2\n"),
    ],
)
def test_another_file_is_neither_mixed_in_nor_overwritten(tmp_path, change, edit):
    path = tmp_path / "table.csv"
    content = edit(SAMPLE.read_text())
    path.write_text(content)
    with pytest.raises(ValueError, match="overwrite"):
        sweep(output=path, **change)
    assert path.read_text() == content
    assert sweep(output=path, overwrite=True, **change) == sweep(**change)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_the_same_command_resumes_after_it_is_stopped(tmp_path, stop, cli):
    line = "sweep bmn --n 60 --p 80,90,100,110,120,130 --snr 4 -b 2,3 --trials 200 -o"
    stopped, whole = tmp_path / "stopped.csv", tmp_path / "whole.csv"
    command = [sys.executable, "-m", "batchrisk", *line.split(), stopped]
    # A test run in the background would pass on its ignoring of Ctrl-C.
    listening = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **listening) as process:
        while process.poll() is None and not (
            stopped.exists() and stopped.read_text().count("\n") > 1
        ):
            time.sleep(0.005)
        process.send_signal(stop)
        assert "Traceback" not in process.communicate()[1]
    assert 1 < stopped.read_text().count("\n") < 13
    assert cli(line, stopped).out == cli(line, whole).out
    assert stopped.read_bytes() == whole.read_bytes()


def test_bad_grids_are_refused():
    with pytest.raises(ValueError, match="uses penalty"):
        sweep(penalty=1)
    with pytest.raises(ValueError, match="at most 100000 rows"):
        sweep(b=range(1, 1000), snr=range(1, 1000))
