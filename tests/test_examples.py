"""The README's and the manual's examples: Python blocks run, and console blocks match."""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


def pages_with(language):
    chosen = [page for page in PAGES if blocks(page, language)]
    # The manual's Python examples run simulations; the README's stay in the quick loop.
    slow = pytest.mark.slow if language == "python" else ()
    cases = [pytest.param(p, id=p.name, marks=() if p.parent == ROOT else slow) for p in chosen]
    return pytest.mark.parametrize("page", cases)


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pages_with("python")
def test_python_examples_run(page):
    namespace = {"__name__": "example"}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), namespace)


@pages_with("console")
def test_commands_print_what_is_shown(page, cli):
    for block in blocks(page, "console"):
        for command, shown in re.findall(r"^\$ batchrisk (.*)\n((?:(?!\$ ).*\n)*)", block, re.M):
            run = cli("", *shlex.split(command))
            assert (run.status, run.out.strip()) == (0, shown.strip())
