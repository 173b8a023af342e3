from typing import Any

import click

import fraudlang
from fraudlang.cli import options


@click.command()
@options.model
@click.option("--output", "-o", required=True, metavar="FILE.html", help="The page to write.")
@click.option("--source", metavar="NAME", help="Only this source. Default: all.")
@click.option(
    "--top", type=int, default=500, metavar="N", help="How many to put in the queue. Default: 500."
)
@click.option("--compare", metavar="FILE", help="What `compare --json` printed, to show as well.")
@options.workspace
def report(workspace: fraudlang.Workspace, **given: Any) -> None:
    """Write a page to review scores and evidence in.

    It is one HTML file that works offline, for text, Enron and transaction models alike.
    """
    workspace.report(**given)
