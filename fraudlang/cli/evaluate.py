import json
from typing import Any

import click

import fraudlang
from fraudlang.cli import options
from fraudlang.progress import log


@click.command()
@options.model
@options.events
@options.labels
@options.group
@options.as_json
def evaluate(as_json: bool, **given: Any) -> None:
    """Test a saved text model on a labelled file."""
    from fraudlang.evaluation.summary import figure_lines

    found = fraudlang.evaluate(**given)
    for problem in found["problems"]:
        log.warning("Warning: %s", problem)
    if as_json:
        click.echo(json.dumps(found, indent=2))
        return
    lines = [
        f"{found['rows']:,} events ({found['frauds']:,} frauds), flagged above "
        f"{found['threshold']:.4g}:",
        *figure_lines(found),
        f"\nThe model had seen {found['seen']:,} of them ({found['seen_share']:.0%}) in training, "
        "as they are or as near-duplicates.",
    ]
    if found["seen"] and (unseen := found["unseen"]):
        lines.append(f"The other {unseen['rows']:,} ({unseen['frauds']:,} frauds) alone:")
        lines += figure_lines(unseen)
    elif found["seen"]:
        lines.append("So these figures say nothing about new events.")
    click.echo("\n".join(lines))
