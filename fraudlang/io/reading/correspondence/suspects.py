"""Read a user's list of persons under suspicion."""

from collections.abc import Sequence

from fraudlang.errors import FraudlangError
from fraudlang.io.reading.columns import find_column, first_column, listed_columns
from fraudlang.io.reading.correspondence.addresses import addresses_in, name_in
from fraudlang.io.reading.header import is_unnamed
from fraudlang.io.reading.labels import read_labels
from fraudlang.io.reading.tables import Records, open_table

_ADDRESS_COLUMNS = ("email_address", "email", "address", "mail", "addresses", "emails")
_NAME_COLUMNS = ("account", "sender", "suspect", "suspects", "person", "name")


def address_column(columns: Sequence[str]) -> str | None:
    return first_column(columns, _ADDRESS_COLUMNS)


def read_suspects(given: Records | Sequence[str]) -> list[str]:
    """Read addresses or names, one a line, or a table of them, whose labels say who counts."""
    if isinstance(given, list | tuple) and all(isinstance(each, str) for each in given):
        cells = list(map(str, given))
    else:
        cells = _cells(given)
    found = (addresses_in(cell) if "@" in cell else [name_in(cell)] for cell in cells)
    return list(dict.fromkeys(each for people in found for each in people if each))


def _cells(given: Records) -> list[str]:
    with open_table(given) as table:
        columns, rows = table.columns, list(table.rows())
    for problem in filter(None, (row.problem for row in rows)):
        raise FraudlangError(f"Cannot read {table.name}: {problem}.")
    if columns[:3] == ["id", "text", "folder"]:  # a text file
        lines = (line for row in rows for line in row.values["text"].splitlines())
        return [line for line in lines if not line.startswith("#")]
    column = address_column(columns) or first_column(columns, _NAME_COLUMNS)
    if not column and len(columns) == 1:  # a list with no header
        first = [] if is_unnamed(columns) else columns
        return [*first, *(row.values[columns[0]] for row in rows)]
    if not column:
        raise FraudlangError(
            f"--suspects needs one address a line, or a column 'address'. "
            f"The columns of {table.name} are: {listed_columns(columns)}."
        )
    others = [name for name in columns if name != column]
    if label := first_column(others, ("poi", "suspect")) or find_column(others, "label"):
        labels = read_labels([row.values[label] for row in rows], (), column=label)
        rows = [row for row, is_suspect in zip(rows, labels, strict=True) if is_suspect]
    return [row.values[column] for row in rows]
