import os
import subprocess
import sys
from pathlib import Path

import pytest

import batchrisk as br

ROOT = Path(__file__).parents[1]
LAYERS = ("theory", "derivations", "numerics")


@pytest.mark.parametrize("layer", LAYERS)
def test_each_layer_is_linked_into_the_package(layer):
    link = ROOT / "src" / "batchrisk" / layer
    assert link.is_symlink()
    assert link.resolve() == (ROOT / layer).resolve()


@pytest.mark.parametrize("top", [*LAYERS, "src/batchrisk"])
def test_every_folder_is_a_package(top):
    folders = {path.parent for path in (ROOT / top).rglob("*.py")}
    assert [folder for folder in folders if not (folder / "__init__.py").exists()] == []


def test_every_public_name_loads_and_is_documented():
    assert sorted(br.__all__) == sorted(n for names in br._NAMES_BY_MODULE.values() for n in names)
    assert all(getattr(br, name).__doc__ for name in br.__all__)


def loaded_by(code):
    script = f"import sys, batchrisk as br\n{code}\nprint(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_optimal_b_loads_no_heavy_library():
    code = "from batchrisk._cli import cli\n"
    code += "cli('optimal-b --gamma 2 --snr 4'.split(), standalone_mode=False)"
    assert not loaded_by(code) & {"sympy", "mpmath", "scipy", "matplotlib", "rich"}


def test_simulation_loads_no_sympy():
    code = "br.simulate('sbmn', n=8, p=30, snr=4, b=2, trials=2)"
    assert not loaded_by(code) & {"sympy", "matplotlib"}


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["wheel", "git"])
def test_an_install_runs_the_main_job_from_another_folder(kind, tmp_path):
    source = f"git+{ROOT.as_uri()}"
    if kind == "wheel":
        subprocess.run(["git", "clone", "-q", ROOT, tmp_path / "clone"], check=True)
        subprocess.run(
            [sys.executable, "-m", "build", "-o", tmp_path, tmp_path / "clone"], check=True
        )
        (source,) = tmp_path.glob("*.whl")
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "env"], check=True)
    programs = tmp_path / "env" / "bin"
    subprocess.run([programs / "pip", "install", "-q", "--no-compile", source], check=True)

    work = tmp_path / "work"
    work.mkdir()
    (work / "theory.py").write_text("raise SystemExit('a module of the user was imported')")
    clean = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def run(line):
        command = [programs / "python", "-m", "batchrisk", *line.split()]
        return subprocess.check_output(command, cwd=work, env=clean, text=True)

    assert "b = 3" in run("optimal-b --gamma 1.5 --snr 4")
    assert r"\gamma" in run("latex bmn_risk")
    assert "standard error" in run("simulate bmn --n 60 --gamma 1.5 --snr 4 -b 3")
    run("figure batch-size --n 60 --trials 5 -o risk.png")
    assert (work / "risk.png").stat().st_size > 10_000
    assert subprocess.run([programs / "batchrisk", "--version"], cwd=work).returncode == 0
