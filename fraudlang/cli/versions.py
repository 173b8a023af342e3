import click

import fraudlang
from fraudlang.cli import options
from fraudlang.cli.printing import write_rows
from fraudlang.progress import log


@click.command()
@options.model
@options.output
def versions(model: str, output: str) -> None:
    """List a model's versions, with their held-out figures."""
    from fraudlang.models.versions import COLUMNS

    write_rows(fraudlang.versions(model), COLUMNS, output)


@click.command()
@options.model
@click.option("--to", metavar="VERSION", help="Default: the one before the live one.")
def rollback(model: str, to: str | None) -> None:
    """Make another version of a model the live one."""
    live = fraudlang.rollback(model, to)
    log.info("%s is live. %s", live.version, live.decision.describe())
