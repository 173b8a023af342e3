from typing import Any

import click

import fraudlang
from fraudlang.cli import options


@click.command()
@click.option("--output", "-o", default="-", metavar="FILE", help="Default: standard output.")
@options.events
@options.parser
def parse(**given: Any) -> None:
    """Write the dependency parses of events as CoNLL-U."""
    fraudlang.parse(**given)
