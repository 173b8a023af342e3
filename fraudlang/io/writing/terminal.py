"""Show text that strangers wrote, without letting it drive the terminal."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from fraudlang.io.reading.cells import cell_text
from fraudlang.io.writing.values import WriteRow

SHOWN_ROWS = 50
_SHOWN_CHARACTERS = 300
# Control characters, overrides of the writing direction, and halves of emoji.
_UNSAFE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Replace control characters, other than newline and tab, one for one: offsets still hold."""
    return _UNSAFE.sub(lambda unsafe: " " if unsafe[0] == "\r" else "\ufffd", text)


@contextmanager
def terminal_rows(columns: Mapping[str, type]) -> Iterator[WriteRow]:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for name, kind in columns.items():
        table.add_column(
            Text(_shown(name)), justify="right" if kind in (int, float) else "left", overflow="fold"
        )
    total = 0

    def write(row: Sequence[object]) -> None:
        nonlocal total
        total += 1
        if total <= SHOWN_ROWS:
            table.add_row(*(Text(_shown(value)) for value in row))

    yield write
    Console().print(table)
    if total > SHOWN_ROWS:
        note = f"The first {SHOWN_ROWS} of {total:,} rows. For all, use --output FILE or a pipe."
        Console(stderr=True).print(Text(note))


def _shown(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.4f}"
    text = cell_text(value)
    ellipsis = "…" if len(text) > _SHOWN_CHARACTERS else ""
    return printable(" ".join(text[:_SHOWN_CHARACTERS].split())) + ellipsis
