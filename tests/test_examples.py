"""The README's and the manual's examples: Python blocks run, and console blocks match."""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
NOTE = ROOT / "docs" / "note.md"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


def pages_with(language):
    chosen = [page for page in PAGES if blocks(page, language) and page != NOTE]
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


@pytest.mark.slow
def test_one_line_becomes_a_note_of_two_pages(pdflatex):
    (script,) = blocks(NOTE, "python")
    assert len(script.splitlines()) <= 30
    exec(compile(script, NOTE.name, "exec"), {"__name__": "example"})
    note = Path("note.tex").read_text(encoding="utf-8")
    for part in ("Result", "Assumptions", r"\square", r"\toprule", r"\includegraphics"):
        assert part in note
    assert "[2]" not in note
    assert pdflatex(note) == 2


@pages_with("console")
def test_commands_print_what_is_shown(page, cli):
    for block in blocks(page, "console"):
        for command, shown in re.findall(r"^\$ batchrisk (.*)\n((?:(?!\$ ).*\n)*)", block, re.M):
            run = cli("", *shlex.split(command))
            assert (run.status, run.out.strip()) == (0, shown.strip())
