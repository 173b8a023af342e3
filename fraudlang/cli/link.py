from typing import Any

import click

import fraudlang
from fraudlang.cli import options
from fraudlang.cli.printing import write_rows


@click.command()
@click.option("--known", metavar="FILE", help="Texts whose writers are known.")
@click.option("--author", metavar="COL", help="Its column of writers. Default: author.")
@options.account
@click.option("--topic-masked", is_flag=True, help="Use grammar and punctuation alone.")
@click.option(
    "--false-links",
    type=float,
    metavar="S",
    help="The share of strangers that may be linked. Default: 0.02.",
)
@click.option("--known-source", metavar="NAME", help="The name to store the known texts under.")
@click.option("--known-encoding", metavar="NAME", help="Of the known file. Default: UTF-8.")
@click.option("--known-sheet", metavar="NAME", help="Of the known workbook.")
@click.option("--known-header/--known-no-header", default=None, help="Of the known file.")
@click.option(
    "--ignore", multiple=True, metavar="CONTACT", help="Never tie events by this. May be repeated."
)
@click.option(
    "--keep", multiple=True, metavar="CONTACT", help="Tie by this however common. May be repeated."
)
@options.output
@options.source
@options.events
@options.parser
@options.seed
@options.workspace
def link(workspace: fraudlang.Workspace, file: str, **given: Any) -> None:
    """Link events to known writers, or group them into campaigns.

    With --known, names the likeliest writer of each row of FILE, or of each --account, and says
    whether the evidence is enough. With --account alone, the known writers are the store's banned
    accounts and confirmed frauds. With neither, ties rows to each other and to stored events by
    copied wording, contact details and links. A link is a lead, and no proof of identity.
    """
    workspace.link(file, **options.without_unset(given))


@click.command()
@click.option(
    "--false-links",
    type=float,
    metavar="S",
    help="The share of unrelated accounts that may be paired. Default: 0.01.",
)
@click.option("--latest", type=int, metavar="N", help="How many accounts. Default: 5,000.")
@options.output
@options.workspace
def hands(workspace: fraudlang.Workspace, output: str, **given: Any) -> None:
    """Find groups of accounts that seem to be written by one hand.

    It needs no verdicts, and changes no risk. A group is a lead, and no proof of identity.
    """
    from fraudlang.jobs.linking.hands import COLUMNS

    rows = workspace.hands(**options.without_unset(given))
    write_rows(rows, COLUMNS, output, "No two accounts seem to be one hand.")
