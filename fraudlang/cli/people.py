from typing import Any

import click

import fraudlang
from fraudlang.cli import options


@click.command()
@click.argument("mail")
@click.option("--suspects", metavar="FILE", help="Addresses under suspicion, one a line.")
@click.option("--suspect", multiple=True, metavar="ADDRESS", help="One more. May be repeated.")
@click.option("--model", metavar="DIR", help="A text model, to find the riskiest messages.")
@click.option("--sender", metavar="COL", help="A table's column of senders.")
@click.option(
    "--recipients", multiple=True, metavar="COL", help="A column of recipients. May be repeated."
)
@click.option("--text", multiple=True, metavar="COL", help="A text column. May be repeated.")
@click.option("--traffic", metavar="FILE", help="Also write who wrote to whom, for `enron --mail`.")
@options.file_format
@options.output
@options.no_store
@options.workspace
def people(workspace: fraudlang.Workspace, **given: Any) -> None:
    """List who wrote to whom, and how much of it was with suspects.

    MAIL is a mailbox, or a table of senders and recipients. Banned accounts and the authors of
    confirmed frauds are suspects too. A row is a lead, and no proof.
    """
    workspace.people(**options.without_unset(given))
