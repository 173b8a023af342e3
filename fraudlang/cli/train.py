from typing import Any

import click

import fraudlang
from fraudlang.cli import options


@click.command()
@options.model
@options.events
@options.labels
@click.option(
    "--method",
    type=click.Choice(["pooled", "vote"]),
    default="pooled",
    show_default=True,
    help="vote is the published method.",
)
@options.parser
@click.option("--vectors", metavar="FILE", help="Your own word vectors, instead of training them.")
@click.option(
    "--seed", type=click.IntRange(0, 2**32 - 1), default=0, metavar="N", help="Default: 0."
)
@options.source
def train(**given: Any) -> None:
    """Train a text model on labelled events.

    FILE is CSV, TSV, JSON, JSON Lines, Parquet or xlsx, or - for standard input. Columns with
    usual names are found by themselves. A blank label means unlabelled.
    """
    fraudlang.train(**given)
