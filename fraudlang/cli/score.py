from typing import Any

import click

import fraudlang
from fraudlang.cli import options
from fraudlang.cli.engine import engine


@click.command()
@options.model
@options.output
@options.source
@click.option("--no-store", "store", flag_value=False, default=True, help="Use no database.")
@options.events_or_query
@engine
def score(**given: Any) -> None:
    """Score new events, and store them for SQL.

    Writes one row for each row of FILE (- is standard input), in the same order.
    """
    fraudlang.score(**given)
