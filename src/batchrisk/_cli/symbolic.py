"""`list`, `latex` and `derive`."""

from pathlib import Path

import click

import batchrisk as br
from batchrisk._cli import options
from batchrisk._cli.output import show, write
from batchrisk.theory.core.status import MEANINGS, status_label


def _renaming(text: str) -> tuple[str, str]:
    name, _, latex = text.partition("=")
    if not latex:
        raise click.BadParameter(rf"{text!r} is not of the form gamma=\delta")
    return name.strip(), latex


export_options = options.together(
    click.argument("names", metavar="[NAME]...", nargs=-1),
    click.option("--all", "everything", is_flag=True, help="Every result."),
    click.option("--standalone", is_flag=True, help="A whole document, ready for pdflatex."),
    click.option(
        "--rename",
        type=_renaming,
        multiple=True,
        metavar="NAME=LATEX",
        help=r"Print a symbol otherwise, as in 'gamma=\delta'. May be repeated.",
    ),
    click.option("-o", "--output", type=options.FILE, help="Write LaTeX to this file."),
)


def _chosen(names: tuple[str, ...], everything: bool) -> "list[br.Formula]":
    if bool(names) == everything:
        raise ValueError("give the names of formulas, or --all; `batchrisk list` has the names")
    return [br.formula(name) for name in (br.formulas() if everything else names)]


@click.command("list")
@options.as_json
def list_formulas(as_json: bool) -> None:
    """Every formula's name, status and meaning."""
    from batchrisk._display import Table
    from batchrisk.theory.catalogue import TOPICS

    if as_json:
        fields = ("name", "title", "status", "source", "domain", "parameters")
        show([{field: getattr(f, field) for field in fields} for f in br.formulas().values()], True)
        return
    for topic in TOPICS:
        rows = [(r.name, status_label(r.source.status), r.title) for r in topic.records]
        click.echo(Table(topic.title, rows).text() + "\n")
    for status, meaning in MEANINGS.items():
        click.echo(f"{status_label(status)}: {meaning}")


@click.command()
@export_options
def latex(
    names: tuple[str, ...],
    everything: bool,
    standalone: bool,
    rename: tuple[tuple[str, str], ...],
    output: Path | None,
) -> None:
    """A formula as a LaTeX snippet, or several as a sheet with domains, status and sources."""
    from batchrisk._formula import formula_sheet

    chosen = _chosen(names, everything)
    if len(chosen) > 1 or standalone:
        write(formula_sheet(chosen, standalone, dict(rename)), output)
        return
    (formula,) = chosen
    write(formula.latex(names=dict(rename)), output)
    click.echo(
        f"% {formula.title}\n% For {formula.domain}; {status_label(formula.status)}", err=True
    )


@click.command()
@export_options
def derive(
    names: tuple[str, ...],
    everything: bool,
    standalone: bool,
    rename: tuple[tuple[str, str], ...],
    output: Path | None,
) -> int:
    """The checked steps behind a formula: as text, or with -o or --standalone as LaTeX."""
    from batchrisk._derivation import export

    chosen = [br.derive(formula) for formula in _chosen(names, everything)]
    if output or standalone:
        write(export(chosen, standalone, dict(rename), everything), output)
    elif rename:
        raise ValueError("--rename applies to LaTeX: add -o FILE.tex or --standalone")
    else:
        click.echo(f"\n\n{'-' * 96}\n\n".join(map(str, chosen)))
    return 0 if all(derivation.check().ok for derivation in chosen) else 1


COMMANDS = (list_formulas, latex, derive)
