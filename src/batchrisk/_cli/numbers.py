"""`optimal-b` and `risk`."""

from typing import Any

import click

import batchrisk as br
from batchrisk._cli import options
from batchrisk._cli.output import show, with_latex


@click.command("optimal-b", cls=options.WithEstimators)
@options.size()
@options.noise()
@click.option(
    "--estimator",
    default="bmn",
    show_default=True,
    help="Whose b to optimise.",
)
@click.option("--bound", metavar="upper", help="Minimise the paper's bound, not the exact risk.")
@options.number("--min-b", help="Smallest batch size allowed.")
@options.number("--max-b", help="Largest batch size allowed.")
@options.as_json
@with_latex
def optimal_b(as_json: bool, **arguments: Any) -> None:
    """The best batch size, beside its alternatives.

    Give --gamma alone for the limit, or --n with --p or --gamma for a finite size.
    """
    show(br.batch_advice(**arguments), as_json)


@click.command(cls=options.WithEstimators)
@click.argument("estimator")
@options.size()
@options.noise()
@options.estimator_options
@click.option("--bound", metavar="upper|lower", help="The paper's bound, not the exact risk.")
@options.as_json
@with_latex
def risk(estimator: str, as_json: bool, **arguments: Any) -> None:
    """The risk of an estimator, from its formula.

    Give --gamma alone for the limit, or --n with --p or --gamma for a finite size.
    """
    show(br.risk_report(estimator, **arguments), as_json)


COMMANDS = (optimal_b, risk)
