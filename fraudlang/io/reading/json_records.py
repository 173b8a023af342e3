"""Read JSON Lines, and JSON in the shapes that APIs and pandas write."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import IO, Any

from fraudlang.errors import FraudlangError
from fraudlang.io.reading.cells import JsonNumber, cell_text
from fraudlang.io.reading.columns import usual_roles
from fraudlang.io.reading.header import distinct_names
from fraudlang.io.reading.records import Contents, Record, Rereadable, check_width
from fraudlang.io.reading.rich_text import as_written, plain_text

LARGEST_DOCUMENT = 200 * 2**20
_MOST_VALUES = 20_000_000  # in a document, where each takes about 100 bytes
_MOST_SPARSE_CELLS = 10_000_000
_BARE_NUMBERS = re.compile(r"\s*\[\s*-?\d")
_TOO_DEEP = "is nested too deeply to read; flatten it"
_decode = json.JSONDecoder(parse_int=JsonNumber, parse_float=JsonNumber, strict=False).decode


def read_json(text: IO[str], name: str, *, lines: bool) -> Contents:
    if lines or _is_one_object_per_line(text):
        # A first pass finds the keys, since some may appear only in the last line.
        keys = _keys((item for item, *_ in _parse_lines(text)), name)
        if keys or not lines:
            return Contents(_header(keys), Rereadable(lambda: _line_records(text, keys)))
    return read_objects(_find_records(_parse_document(text, name), name), name)


def read_objects(items: Sequence[Mapping[Any, Any]], name: str) -> Contents:
    """Read one row from each dictionary, with a column for every key that any of them has."""
    keys = _keys(items, name)

    def records() -> Iterator[Record]:
        return (_record(item, keys, f"row {number:,}") for number, item in enumerate(items, 1))

    return Contents(_header(keys), Rereadable(records), row_count=len(items))


def _is_one_object_per_line(text: IO[str]) -> bool:
    text.seek(0)
    lines = filter(str.strip, iter(lambda: text.readline(LARGEST_DOCUMENT), ""))
    first = next(lines, "").strip()
    return first.startswith("{") and first.endswith("}") and next(lines, "").lstrip()[:1] == "{"


def _parse_lines(text: IO[str]) -> Iterator[tuple[dict[str, Any], str, str | None]]:
    """Yield each line's object, its place, and what is wrong with it, if anything."""
    text.seek(0)
    for number, line in enumerate(text, start=1):
        if not line.strip():
            continue
        place, fault = f"line {number:,}", "is not a complete JSON object"
        try:
            item = _decode(line.lstrip("\ufeff"))
        except json.JSONDecodeError:
            item = None
        except RecursionError:
            item, fault = None, _TOO_DEEP
        yield (item, place, None) if isinstance(item, dict) else ({}, place, f"{place} {fault}")


def _line_records(text: IO[str], keys: list[str]) -> Iterator[Record]:
    for item, place, problem in _parse_lines(text):
        yield _record(item, keys, place, problem)


def _record(
    item: Mapping[str, Any], keys: list[str], place: str, problem: str | None = None
) -> Record:
    try:
        return [_cell(key, item.get(key)) for key in keys], problem
    except RecursionError:
        return [""] * len(keys), f"{place} {_TOO_DEEP}"


def _cell(key: str, value: Any) -> str:
    text = plain_text(value) if isinstance(value, dict | list) and _names_text(key) else None
    return cell_text(value if text is None else text)


@lru_cache(1024)
def _names_text(key: object) -> bool:
    return "text" in usual_roles([str(key)])


def _keys(items: Iterable[Mapping[str, Any]], name: str) -> list[str]:
    keys: dict[str, None] = {}
    rows = values = 0
    for item in items:
        keys.update(dict.fromkeys(item))
        check_width(len(keys), name)
        rows, values = rows + 1, values + len(item)
    if rows * len(keys) > max(_MOST_SPARSE_CELLS, 100 * values):
        raise FraudlangError(
            f"{name} has {len(keys):,} different keys in {rows:,} rows, so nearly all its cells "
            "would be empty. Give every row the same few keys, as with: jq -c '.[] | {id, text}'"
        )
    return list(keys)


def _header(keys: list[str]) -> list[str]:
    return [cell_text(key) for key in keys]


def _parse_document(text: IO[str], name: str) -> Any:
    text.seek(0)
    if _BARE_NUMBERS.match(text.read(4096)):
        raise _not_a_table(name)
    text.seek(0)
    parts, size, values = [], 0, 0
    while part := text.read(2**20):
        parts.append(part)
        size, values = size + len(part), values + part.count(",")
        if size > LARGEST_DOCUMENT or values > _MOST_VALUES:
            raise FraudlangError(
                f"{name} is one JSON document of over {LARGEST_DOCUMENT // 2**20} MB or "
                f"{_MOST_VALUES:,} values, which would have to be held in memory. "
                "Convert it to JSON Lines, as with: jq -c '.[]'"
            )
    document = "".join(parts)
    parts.clear()
    try:
        return _decode(document) if document.strip() else []
    except json.JSONDecodeError as error:
        raise FraudlangError(
            f"{name} is not valid JSON at line {error.lineno:,}, column {error.colno:,}: "
            f"{error.msg}. Correct it there, or export it again if it was cut short."
        ) from error


def _find_records(document: Any, name: str) -> list[dict[str, Any]]:
    if isinstance(document, dict):
        return _unwrap(document, name)
    if isinstance(document, list):
        items = [item for item in document if item is not None]
        if _all_are(items, dict):
            return [item or {} for item in document]
        if _all_are(items, str):
            return [{"text": item} for item in document]
        if _all_are(document, list):
            header = [cell_text(cell) for cell in document[0]]
            if usual_roles(header):
                return _named(header, document[1:], name)
            return _named([f"column_{n + 1}" for n in range(len(header))], document, name)
    raise _not_a_table(name)


def _not_a_table(name: str) -> FraudlangError:
    return FraudlangError(
        f'{name} is JSON, but not a table. Write a list of objects: [{{"id": 1, "text": "..."}}].'
    )


def _unwrap(document: dict[str, Any], name: str) -> list[dict[str, Any]]:
    """Find the rows in a JSON object: pandas' layouts, a wrapped list, or one lone record."""
    values = list(document.values())
    columns, data = document.get("columns"), document.get("data")
    if isinstance(columns, list) and isinstance(data, list) and _all_are(data, list):
        return _named([cell_text(column) for column in columns], data, name)

    match document:  # all of a Telegram account
        case {"chats": {"list": [{"messages": list()}, *_] as chats}} if _all_are(chats, dict):
            return [
                {"chat": chat.get("name"), **message}
                for chat in chats
                if isinstance(chat.get("messages"), list)
                for message in chat["messages"]
                if isinstance(message, dict)
            ]

    has_text = "text" in usual_roles(document)
    lists = {
        key: value
        for key, value in document.items()
        if isinstance(value, list) and value and _all_are(value, dict)
    }
    # Lists in an event, such as its tickets, are cells rather than the table.
    with_text = [
        value for value in lists.values() if any("text" in usual_roles(row) for row in value[:20])
    ]
    side_by_side = _all_are(values, list) and len(set(map(len, values))) == 1
    if side_by_side and (has_text or not lists):
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    wrapped = with_text or ([] if has_text else list(lists.values()))
    if len(wrapped) > 1:
        raise FraudlangError(
            f"{name} holds several lists of records: {list(lists)[:10]}. "
            "Save the one you mean by itself."
        )
    if wrapped:
        return list(map(as_written, wrapped[0]))
    if values and _all_are(values, dict):
        return _from_nested_objects(document, name)
    if has_text and _all_are(values, list):
        raise FraudlangError(f"The columns of {name} differ in length. Export it again.")
    return [] if not values or (not has_text and [] in values) else [document]


def _from_nested_objects(document: dict[str, dict[str, Any]], name: str) -> list[dict[str, Any]]:
    """Read pandas' {column: {index: cell}} or {index: {column: cell}}."""
    first = next(iter(document.values()))
    if len(document) == 1 and any(isinstance(value, list) for value in first.values()):
        return _unwrap(first, name)  # One more wrapper, as in {"data": {"events": [...]}}.
    rows = document
    if usual_roles(document) or not (usual_roles(first) or all(map(str.isdigit, document))):
        rows = {}
        for column, cells in document.items():
            for index, cell in cells.items():
                rows.setdefault(index, {})[column] = cell
    if all(index == str(position) for position, index in enumerate(rows)):
        return list(rows.values())
    return [{"index": index, **row} for index, row in rows.items()]


def _named(header: list[str], rows: list[list[Any]], name: str) -> list[dict[str, Any]]:
    names = distinct_names(header)
    for number, row in enumerate(rows, start=1):
        if len(row) > len(names):
            raise FraudlangError(
                f"Row {number:,} of {name} has {len(row)} cells for {len(names)} columns. "
                "Correct it, or export the file again."
            )
    return [dict(zip(names, row, strict=False)) for row in rows]


def _all_are(values: Iterable[object], kind: type) -> bool:
    return all(isinstance(value, kind) for value in values)
