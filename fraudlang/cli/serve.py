from typing import Any

import click

from fraudlang.cli import options


@click.command()
@click.option(
    "--model", "models", multiple=True, metavar="DIR", help="A model's folder. May be repeated."
)
@click.option("--host", default="127.0.0.1", metavar="H", help="Default: this machine alone.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, metavar="N", help="Default: 8000."
)
@click.option(
    "--workers", type=click.IntRange(1, 64), default=1, metavar="N", help="Default: 1 process."
)
@click.option(
    "--public-url",
    "public_urls",
    multiple=True,
    metavar="URL",
    help="An address that callers use, as behind a proxy. May be repeated.",
)
@options.account
@click.option("--time", metavar="COL", help="The time of each text.")
@click.option("--demo", is_flag=True, help="Serve the demo's model and database.")
def serve(models: tuple[str, ...], port: int, workers: int, **given: Any) -> None:
    """Score over HTTP, and serve the reviewers' site."""
    from fraudlang.service import server
    from fraudlang.service.context import Settings

    if given["demo"] and not models:
        from fraudlang.cli.demo import ready_demo

        models, given["account"] = (str(ready_demo()),), given["account"] or "seller"
    if not models:
        raise click.UsageError("Give --model DIR, or try --demo.")
    server.serve(Settings(list(models), **given), port, workers)
