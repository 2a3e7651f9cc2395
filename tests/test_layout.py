import subprocess
import sys
from pathlib import Path

import pytest

import batchrisk as br

ROOT = Path(__file__).parents[1]
LAYERS = ("theory", "derivations", "numerics")


@pytest.mark.skipif((ROOT / "PKG-INFO").exists(), reason="an sdist holds no links")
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
    assert all(getattr(br, name).__doc__ for name in br.__all__)


def loaded_by(code):
    script = f"import sys, batchrisk as br\n{code}\nprint(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_optimal_b_loads_no_heavy_library():
    code = "from batchrisk._cli import cli\n"
    code += "cli('optimal-b --gamma 2 --snr 4'.split(), standalone_mode=False)"
    assert not loaded_by(code) & {"sympy", "mpmath", "flint", "z3", "scipy", "matplotlib", "rich"}


def test_simulation_loads_no_sympy():
    code = "br.simulate('sbmn', n=8, p=30, snr=4, b=2, trials=2)"
    assert not loaded_by(code) & {"sympy", "matplotlib"}
