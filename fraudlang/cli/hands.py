from typing import Any

import click

import fraudlang
from fraudlang.cli import options
from fraudlang.cli.waves import write_rows


@click.command()
@click.option(
    "--false-links",
    type=float,
    metavar="S",
    help="The share of unrelated accounts that may be paired. Default: 0.01.",
)
@click.option("--latest", type=int, metavar="N", help="How many accounts. Default: 5,000.")
@options.output
@options.demo
def hands(output: str, demo: bool, **given: Any) -> None:
    """Find groups of accounts that seem to be written by one hand.

    It needs no verdicts, and changes no risk. A group is a lead, and no proof of identity.
    """
    from fraudlang.jobs.linking.hands import COLUMNS

    with fraudlang.Workspace(demo=demo) as workspace:
        rows = workspace.hands(**options.without_unset(given))
    write_rows(rows, COLUMNS, output, "No two accounts seem to be one hand.")
