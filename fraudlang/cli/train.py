from typing import Any

import click

import fraudlang
from fraudlang.cli import options


@click.command()
@options.model
@options.events_or_query
@options.retraining
@click.option(
    "--against", metavar="DIR", help="A model to compare with. Default: the one replaced."
)
@options.labels
@click.option(
    "--feature", multiple=True, metavar="COL", help="A column to learn from too. May be repeated."
)
@options.group
@options.account
@click.option("--time", metavar="COL", help="Test on later events than those trained on.")
@click.option(
    "--method",
    type=click.Choice(["pooled", "vote"]),
    help="Default: pooled. vote is the published method.",
)
@options.parser
@click.option("--vectors", metavar="FILE", help="Your own word vectors, instead of training them.")
@click.option(
    "--encoder", metavar="NAME", help="A pretrained encoder: a Hugging Face name or a folder."
)
@click.option(
    "--fine-tune/--no-fine-tune", default=None, help="Train the encoder on these events too."
)
@click.option("--without", multiple=True, metavar="BLOCK", help="A block to leave out.")
@click.option(
    "--sample",
    type=int,
    metavar="N",
    help="The most events to fit to. Default: 40,000, or more for a very large corpus.",
)
@options.goal
@options.seed
@click.option(
    "--engine", type=click.Choice(["local", "spark"]), help="Where to parse. Default: local."
)
@click.option("--master", metavar="URL", help="Spark's master. Default: local[*].")
def train(**given: Any) -> None:
    """Train a text model on labelled events.

    FILE is CSV, TSV, JSON, JSON Lines, Parquet or xlsx, or - for standard input. Columns with
    usual names are found by themselves. A blank label means unlabelled.
    """
    fraudlang.train(**given)
