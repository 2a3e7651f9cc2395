"""`simulate`."""

from typing import Any

import click

import batchrisk as br
from batchrisk._cli import options
from batchrisk._cli.output import show

sampling_options = options.together(
    click.option("--trials", default=200, show_default=True, help="Data sets to draw."),
    options.seed,
    click.option(
        "--method",
        default="direct",
        show_default=True,
        metavar="direct|reduced",
        help="Run the real estimator, or sample the same law without building X.",
    ),
    options.jobs(),
)


@click.command()
@click.argument("estimator")
@options.size()
@options.noise()
@options.estimator_options
@sampling_options
@click.option("--parts", is_flag=True, help="Measure the bias and the excess noise too.")
@options.as_json
def simulate(estimator: str, as_json: bool, **arguments: Any) -> None:
    """The risk of an estimator on random data, beside its formula.

    ESTIMATOR is min-norm, bmn, sbmn, tuned-bmn, ridge, averaging or subsampled.
    """
    show(br.simulate(estimator, progress=True, **arguments), as_json)


COMMANDS = (simulate,)
