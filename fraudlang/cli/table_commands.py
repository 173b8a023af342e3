"""The options and steps that the Enron and transaction commands share."""

import os
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import click

from fraudlang.cli import options
from fraudlang.cli.printing import print_json

table = options.together(click.argument("file"), options.id, options.file_format)
comparing = options.together(
    click.option(
        "--models", multiple=True, metavar="NAME", help="Only this peer. May be repeated."
    ),
    click.option("--output", "-o", metavar="FILE", help="Also write the figures to this file."),
    options.as_json,
)
scoring = options.together(
    options.model,
    options.output,
    options.source,
    options.no_store,
    click.option(
        "--json",
        "as_json",
        is_flag=True,
        help="Print the rows, or with --output a summary, as JSON.",
    ),
)


def run_training(train: Callable[..., Any], as_json: bool, given: dict[str, Any]) -> None:
    model = train(**given)
    if as_json:
        found = {"model": model.version, "threshold": model.decision.threshold}
        print_json(found | {"training": model.training, "validation": model.validation})


def run_scoring(score: Callable[..., Any], given: dict[str, Any]) -> None:
    # Arrow's own allocator hands its memory back after each batch, which costs an eighth more time.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    summary = score(**given)
    if given["as_json"] and given["output"] not in ("-", "/dev/stdout"):
        print_json({name: value for name, value in asdict(summary).items() if name != "parsed"})
