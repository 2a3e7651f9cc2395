"""The committed project, built and installed as a user would."""

import os
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

pytestmark = [
    pytest.mark.slow,
    pytest.mark.xdist_group("installs"),
    pytest.mark.skipif(not (ROOT / ".git").exists(), reason="builds from a git repository"),
]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A folder with a clone, its sdist, and the wheel made from that sdist."""
    folder = tmp_path_factory.mktemp("built")
    subprocess.run(["git", "clone", "-q", ROOT, folder / "clone"], check=True)
    subprocess.run([sys.executable, "-m", "build", "-o", folder, folder / "clone"], check=True)
    return folder


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    """One new environment, so that the dependencies are fetched once."""
    folder = tmp_path_factory.mktemp("env")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    return folder / "bin"


def test_the_sdist_has_what_its_tests_and_manual_need(built):
    (sdist,) = built.glob("*.tar.gz")
    with tarfile.open(sdist) as archive:
        shipped = {name.partition("/")[2] for name in archive.getnames()}
    needed = ["tests", "docs", "benchmarks", "README.md", "Makefile", "CITATION.cff"]
    listing = subprocess.check_output(["git", "ls-files", *needed], cwd=built / "clone", text=True)
    assert "tests/samples/sweep-format-1.csv" in listing
    assert set(listing.splitlines()) - shipped == set()


@pytest.mark.parametrize("kind", ["wheel", "git"])
def test_an_install_runs_the_main_job_from_another_folder(kind, built, programs, tmp_path):
    clean = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    source = next(built.glob("*.whl")) if kind == "wheel" else f"git+{ROOT.as_uri()}"
    pip = [sys.executable, "-m", "pip", "--python", programs / "python", "--quiet"]
    subprocess.run([*pip, "uninstall", "--yes", "batchrisk"], env=clean, check=True)
    subprocess.run([*pip, "install", "--no-compile", source], env=clean, check=True)
    (tmp_path / "theory.py").write_text("raise SystemExit('a module of the user was imported')")

    def run(line):
        command = [programs / "python", "-m", "batchrisk", *line.split()]
        return subprocess.check_output(command, cwd=tmp_path, env=clean, text=True)

    assert "b = 3" in run("optimal-b --gamma 1.5 --snr 4")
    assert r"\gamma" in run("latex bmn_risk")
    assert "standard error" in run("simulate bmn --n 60 --gamma 1.5 --snr 4 -b 3")
    run("figure batch-size --n 60 --trials 5 -o risk.png")
    assert (tmp_path / "risk.png").stat().st_size > 10_000
    subprocess.run([programs / "batchrisk", "--version"], cwd=tmp_path, env=clean, check=True)
