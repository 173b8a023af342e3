"""Choose which columns of a table hold the text, label, id and other parts of its events."""

from collections.abc import Sequence
from dataclasses import replace

from fraudlang.errors import FraudlangError
from fraudlang.io.reading.columns import (
    as_names,
    find_column,
    listed_columns,
    match_column,
    subject_columns,
    usual_roles,
)
from fraudlang.io.reading.guessing import likely_column
from fraudlang.io.reading.header import is_unnamed
from fraudlang.io.reading.tables import Table
from fraudlang.progress import log
from fraudlang.records import Columns


def choose_columns(
    table: Table, asked: Columns, remembered: Columns | None = None, *, labelled: bool = False
) -> Columns:
    """Find the columns. A name that was asked for wins, then a remembered one, then usual names."""
    before = remembered or Columns()

    def named(role: str) -> str | None:
        if name := getattr(asked, role):
            return required_column(table, role, name)
        return (name := getattr(before, role)) and match_column(table.columns, name)

    text = asked.text
    if before.reads_subject:
        before = replace(before, text=before.text[-1:])
    if not text and (
        len(before.text) > 1 or any(match_column(table.columns, n) for n in before.text)
    ):
        text = before.text
    if not text and len(table.columns) == 1 and not usual_roles(table.columns) - {"text"}:
        text = (table.columns[0],)
        if not (usual_roles(text) or is_unnamed(text)):
            log.info("The first line, %r, is the header. If it is a text, give --no-header.", *text)
    label = named("label") if labelled else None
    if is_unnamed(table.columns):  # so a remembered name says little
        rows = table.first_rows()
        if not asked.text and len(text) < 2:
            text = as_names(likely_column("text", rows, sure=True) or text)
        if labelled and not asked.label:
            label = likely_column("label", rows, sure=True) or label
    wanted = ["text"] * (not text) + ["label"] * (labelled and not label)
    if lacking := [role for role in wanted if not find_column(table.columns, role)]:
        raise _cannot_tell(table, lacking)
    if absent := [name for name in before.features if not match_column(table.columns, name)]:
        raise FraudlangError(
            f"{table.name} lacks columns that the model was trained with: "
            f"{', '.join(map(repr, absent))}. Add them, blank where a value is missing."
        )
    columns = Columns(
        tuple(dict.fromkeys(required_column(table, "text", name) for name in text or (None,))),
        find_column(table.columns, "id", named("id")),
        required_column(table, "label", label) if labelled else None,
        # Under the names that the model knows them by, however this file spells them.
        before.features or tuple({required_column(table, "feature", n): 0 for n in asked.features}),
        asked.group and named("group"),
        named("time"),
        asked.fraud,
        named("account"),
        reads_subject=not asked.text and (before.reads_subject or text != before.text or not text),
    )
    columns = with_subject(columns, table.columns)
    if not asked.text and (unread := _unread_subject(columns, table.columns)):
        log.warning(
            "Warning: column %r is not read, as before. To read it, give --text %r --text %r.",
            *(unread, unread, columns.text[-1]),
        )
    for role, names in (("text", columns.text), ("feature", columns.features)):
        if columns.label in names:
            raise FraudlangError(f"Column {columns.label!r} cannot be both --{role} and --label.")
    roles = [
        f"{role}: {', '.join(map(repr, as_names(names)))}"
        for role in ("text", "label", "features", "account", "time", "id")
        if (names := getattr(columns, role))
    ]
    log.info("Columns: %s.", "; ".join(roles + ["id: the row number"] * (not columns.id)))
    return columns


def with_subject(columns: Columns, names: Sequence[str]) -> Columns:
    """Put a mail's subject before its body, unless the text columns were named."""
    subject = columns.reads_subject and _unread_subject(columns, names)
    return replace(columns, text=(subject, *columns.text)) if subject else columns


def _unread_subject(columns: Columns, names: Sequence[str]) -> str | None:
    # The text of a mail file has it already, and beside a title it is a topic.
    if len(columns.text) != 1 or {"text", "folder", "sender"} <= set(names):
        return None
    if any(name.lower() == "title" for name in names):
        return None
    used = {columns.id, columns.label, columns.group, columns.account, columns.time}
    used |= {*columns.text, *columns.features}
    return next((name for name in subject_columns(names) if name not in used), None)


def required_column(table: Table, role: str, requested: str | None) -> str:
    found = find_column(table.columns, role, requested)
    if found is None:
        raise _cannot_tell(table, [role])
    return found


def _cannot_tell(table: Table, roles: Sequence[str]) -> FraudlangError:
    """Build the error that asks for all missing columns at once, with a guess for each."""
    rows = table.first_rows()
    likely = {role: likely_column(role, rows, sure=False) for role in roles}
    options = " ".join(
        f"--{role} {name!r}" if name else f"--{role}" for role, name in likely.items()
    )
    if not all(likely.values()):
        options = " and ".join(f"--{role}" for role in roles)
    message = (
        f"Cannot tell which column of {table.name} is the {' and which the '.join(roles)}. "
        f"Name {'them' if roles[1:] else 'it'} with {options}. "
        f"The columns are: {listed_columns(table.columns)}."
    )
    if is_unnamed(table.columns) and rows:
        message += f" The first row has: {listed_columns(list(rows[0].values()))}."
    elif not usual_roles(table.columns):
        message += " If those are data and not names, give --no-header."
    if "text" in roles and not likely["text"]:
        message += " For a table with no text, use `fraudlang transactions`."
    return FraudlangError(message)
