from typing import Any

import click

import fraudlang
from fraudlang.cli import options
from fraudlang.cli.printing import write_rows


@click.command()
@options.model
@click.option("--count", type=int, metavar="N", help="How many to list. Default: 20.")
@click.option("--doubtful", is_flag=True, help="List labels that are probably wrong instead.")
@click.option("--random", is_flag=True, help="Draw at random, for a sample to test the model on.")
@click.option("--source", metavar="NAME", help="Only this source. Default: the model's own.")
@options.output
@options.workspace
def suggest(workspace: fraudlang.Workspace, output: str, **given: Any) -> None:
    """List the stored events that are most worth judging next.

    Fill in the column `label`, and give the file to `fraudlang label`. The live queue offers
    these events too, once no flagged one waits.
    """
    from fraudlang.jobs.suggesting import COLUMNS, DOUBTFUL_COLUMNS

    rows = workspace.suggest(**options.without_unset(given))
    if given["doubtful"]:
        write_rows(rows, DOUBTFUL_COLUMNS, output, "No label looks wrong.")
    else:
        write_rows(rows, COLUMNS, output, "Nothing new to judge. Score more events first.")
