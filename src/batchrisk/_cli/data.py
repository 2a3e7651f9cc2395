"""`fit`."""

from pathlib import Path
from typing import Any

import click

from batchrisk._cli import options
from batchrisk._cli.output import show
from batchrisk._extras import needs_extra


def _name_or_number(text: str) -> str | float:
    try:
        return float(text)
    except ValueError:
        return text


def _separator(text: str) -> str:
    # Pandas would take anything longer as a regular expression.
    if len(separator := "\t" if text in ("tab", r"\t") else text) != 1:
        raise click.BadParameter(f"{text!r} is not one character, or tab")
    return separator


@click.command()
@click.argument("data", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--target", required=True, metavar="COLUMN", help="The column to predict.")
@click.option(
    "--ignore",
    multiple=True,
    metavar="COLUMN",
    help="Leave out a column, by name or by position from 1. May be repeated.",
)
@click.option(
    "-b",
    "--b",
    "--batch-size",
    type=_name_or_number,
    default="auto",
    metavar="NUMBER|auto",
    help="Batch size; auto by default.",
)
@click.option(
    "--shrinkage",
    type=_name_or_number,
    default="none",
    metavar="none|wiener|tuned|NUMBER",
    help="The factor on the coefficients; none by default.",
)
@click.option("--penalty", default=0.0, metavar="NUMBER", help="Second-stage ridge penalty.")
@click.option("--intercept/--no-intercept", default=True, help="Centre the data; on by default.")
@click.option("--shuffle", is_flag=True, help="Form the batches in a random order.")
@options.seed
@click.option("--sep", type=_separator, metavar="CHAR|tab", help="Separator; found by default.")
@click.option(
    "--decimal",
    type=click.Choice([".", ","]),
    help="Decimal mark. By default a point; semicolons allow a comma.",
)
@click.option("--encoding", metavar="NAME", help="Text encoding; utf-8 by default.")
@click.option(
    "--skip-rows", type=click.IntRange(min=0), metavar="N", help="Lines above the header."
)
@click.option("-o", "--output", type=options.FILE, help="A CSV file for the coefficients.")
@options.as_json
def fit(
    data: Path,
    target: str,
    ignore: tuple[str, ...],
    output: Path | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Fit BMN to a table, and cross-validate it beside min-norm, RidgeCV and the mean.

    DATA is a CSV or TSV file with a header, or an NPZ file in which the target names an array.
    """
    with needs_extra("data"):
        from batchrisk._fit_report import fit_report
    from batchrisk._tables.archive import read_archive
    from batchrisk._tables.cells import Dialect
    from batchrisk._tables.coefficients import write_coefficients
    from batchrisk._tables.columns import warn_of_counters
    from batchrisk._tables.delimited import read_delimited
    from batchrisk._tables.destination import csv_destination
    from batchrisk.numerics.real_data.tuning import checked_request

    if output is not None and output.exists() and output.samefile(data):
        raise ValueError(f"-o {output} is the data file, which would be lost; choose another name")
    if output is not None:
        csv_destination(output)
    dialect = {name: given.pop(name) for name in ("sep", "decimal", "encoding", "skip_rows")}
    dialect = {name: value for name, value in dialect.items() if value is not None}
    request = checked_request(**given)
    try:
        if data.suffix.lower() != ".npz":
            dataset = read_delimited(data, target, ignore, Dialect(**dialect))
        elif dialect:
            raise ValueError("--sep, --decimal, --encoding and --skip-rows are for text files")
        else:
            dataset = read_archive(data, target, ignore)
    except ValueError as error:
        raise ValueError(f"{data}: {error}") from None

    warn_of_counters(dataset)
    report = fit_report(dataset, request)
    if output is not None:
        write_coefficients(output, report.features, report.coef.tolist(), report.intercept)
        click.echo(f"Wrote {output}", err=True)
    show(report, as_json)


COMMANDS = (fit,)
