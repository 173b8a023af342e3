"""The options that send a command to Spark."""

import click

from fraudlang.cli import options

engine = options.together(
    click.option(
        "--engine",
        type=click.Choice(["local", "spark"]),
        default="local",
        help="On spark, FILE may be a folder of partitions. Default: local.",
    ),
    click.option("--master", metavar="URL", help="Spark's master. Default: local[*]."),
)
