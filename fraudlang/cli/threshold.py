from typing import Any

import click

import fraudlang
from fraudlang.cli import options


@click.command()
@options.model
@options.goal
@click.option("--block", type=float, metavar="SCORE", help="Block above this risk; 1 for never.")
@click.option("--block-precision", type=float, metavar="P", help="Block at this precision.")
def threshold(**given: Any) -> None:
    """Show or change what a model flags, without retraining."""
    model = fraudlang.set_threshold(**given)
    click.echo(model.decision.describe())
    if expected := model.decision.expectation():
        precision = "undefined" if expected["precision"] is None else f"{expected['precision']:.3f}"
        click.echo(
            f"On the held-out rows that it was set by: precision {precision}, recall "
            f"{expected['recall']:.3f}, and {expected['review_share']:.2%} to review."
        )
    click.echo(f"Its version is {model.version}.")
