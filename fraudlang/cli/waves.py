from typing import Any

import click

import fraudlang
from fraudlang.cli import options
from fraudlang.cli.printing import write_rows

_source = click.option("--source", metavar="NAME", help="Only this source. Default: all.")


@click.command()
@click.option("--since", metavar="PERIOD", help="Such as 30m or 7d. Default: 24h.")
@click.option("--top", type=int, metavar="N", help="How many to list. Default: 20.")
@_source
@options.output
@options.workspace
def waves(workspace: fraudlang.Workspace, output: str, **given: Any) -> None:
    """List the groups of recent events that are growing, whatever their scores.

    The period is counted back from the latest event. Growth is measured against earlier events
    and training events. A wave is listed until all its events are judged.
    """
    from fraudlang.jobs.waves import COLUMNS

    rows = workspace.waves(**options.without_unset(given))
    write_rows(rows, COLUMNS, output, "No waves.")


@click.command()
@click.option("--id", metavar="ID", help="A stored event.")
@click.option("--text", metavar="TEXT", help="Any text.")
@click.option("--top", type=int, metavar="N", help="How many to list. Default: 10.")
@_source
@options.output
@options.workspace
def similar(workspace: fraudlang.Workspace, output: str, **given: Any) -> None:
    """Find the stored events most like one, by meaning as well as wording."""
    from fraudlang.jobs.similar import COLUMNS

    rows = workspace.similar(**options.without_unset(given))
    write_rows(rows, COLUMNS, output, "No stored event is like it.")
