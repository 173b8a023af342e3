from typing import Any

import click

import fraudlang
from fraudlang.cli import options


@click.command()
@click.option("--output", "-o", metavar="FILE", help="Default: standard output; on Spark, none.")
@options.events
@options.parser
@options.engine
@options.source
def parse(**given: Any) -> None:
    """Write the dependency parses of events as CoNLL-U.

    On Spark they are stored, so that training and scoring find them.
    """
    fraudlang.parse(**options.without_unset(given))
