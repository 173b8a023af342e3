import sys

import click

import fraudlang
from fraudlang.cli import options


@click.command()
@click.argument("text", required=False)
@options.model
@click.option("--id", metavar="ID", help="Explain a stored event instead of TEXT.")
@click.option("--source", metavar="NAME", help="The source of --id, if several have that id.")
@click.option(
    "--set", "cells", multiple=True, metavar="COL=VALUE", help="A feature column of TEXT's event."
)
@click.option("--json", "as_json", is_flag=True, help="Every sentence and dependency, as JSON.")
@options.demo
def explain(
    text: str | None,
    model: str,
    id: str | None,
    source: str | None,
    cells: tuple[str, ...],
    as_json: bool,
    demo: bool,
) -> None:
    """Show the sentences and dependencies behind a score.

    TEXT is plain or HTML, or - for standard input.
    """
    from fraudlang.cli.evidence import print_explanation, print_json

    if (text is None) == (id is None):
        raise click.UsageError("Give either a TEXT or --id ID.")
    loaded = fraudlang.TextModel.load(model)
    fields = options.assignments(cells)
    if unknown := [
        name for name in fields if id is not None or name not in loaded.columns.features
    ]:
        known = ", ".join(map(repr, loaded.columns.features)) or "none"
        raise click.UsageError(
            f"Cannot --set {unknown[0]!r}. It needs TEXT, and the model's features are: {known}."
        )
    if id is not None:
        explanations = fraudlang.explain_stored(loaded, id, source, demo=demo)
    else:
        explanations = [loaded.explain(sys.stdin.read() if text == "-" else text or "", fields)]
    for explanation in explanations:
        (print_json if as_json else print_explanation)(explanation)
