"""Print a command's result as a table, as JSON or as lines of text."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import click

from fraudlang.io.writing.terminal import printable
from fraudlang.progress import log


def write_rows(
    rows: Sequence[Mapping[str, Any]],
    columns: Mapping[str, type],
    output: str,
    if_none: str = "",
    *,
    private: bool = False,
) -> None:
    """Write these columns of the rows to `output`. With no rows, also log `if_none`."""
    from fraudlang.io.writing.tables import open_output

    if if_none and not rows:
        log.info(if_none)
    with open_output(output, columns, private=private) as table:
        table.write([row[name] for name in columns] for row in rows)


def print_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2, allow_nan=False))


def print_lines(lines: list[str]) -> None:
    click.echo(printable("\n".join(lines)))
