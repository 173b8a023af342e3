from typing import Any

import click

import fraudlang
from fraudlang.cli import options


@click.command()
@options.model
@options.output
@options.source
@options.no_store
@options.events_or_query
@options.account
@click.option("--time", metavar="COL", help="When each event happened.")
@options.engine
def score(**given: Any) -> None:
    """Score new events, and store them for SQL.

    Writes one row for each row of FILE (- is standard input), in the same order.
    """
    fraudlang.score(**given)
