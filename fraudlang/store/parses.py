"""Stored parses, keyed by the hash of the cleaned text and the parser's version."""

from collections.abc import Iterable, Sequence

from sqlalchemy import Connection, Row

from fraudlang.language.parsing.parse import Parse
from fraudlang.store.copying import fetch_columns, unpack_array, upsert, uuid_array
from fraudlang.store.identity import text_hash

_ARRAYS = {
    "starts": "i4",
    "ends": "i4",
    "heads": "i4",
    "relations": "i2",
    "tags": "i2",
    "sentence_starts": "i4",
}


def find_parses(connection: Connection, texts: Iterable[str], parser: str) -> dict[str, Parse]:
    by_hash = {text_hash(text): text for text in texts}
    rows = connection.exec_driver_sql(
        f"select uuid_send(text_hash), words, {', '.join(f'array_send({a})' for a in _ARRAYS)} "
        "from parses where text_hash = any(%s::uuid[]) and parser = %s",
        (uuid_array(by_hash), parser),
    )
    parses = (
        Parse(
            by_hash[bytes(key)],
            words.split("\t"),
            *map(unpack_array, arrays, _ARRAYS.values()),
        )
        for key, words, *arrays in rows
    )
    return {parse.text: parse for parse in parses}


def parses_of(connection: Connection, rows: Sequence[Row]) -> list[Parse | None]:
    """Fetch the parse for each row that has a `text` and its `parser`."""
    found = {
        parser: find_parses(
            connection, (r.text for r in rows if r.text and r.parser == parser), parser
        )
        for parser in {row.parser for row in rows if row.text}
    }
    return [found[row.parser].get(row.text) if row.text else None for row in rows]


def save_parses(connection: Connection, given: Iterable[Parse], parser: str) -> None:
    """Store those that are not stored yet."""
    by_hash = {text_hash(parse.text): parse for parse in given}
    query = "select text_hash from parses where text_hash = any(%s::uuid[]) and parser = %s"
    for key in fetch_columns(connection, query, (uuid_array(by_hash), parser), ["V16"])[0].tolist():
        del by_hash[key]
    parses = by_hash.values()
    columns = {
        "text_hash": list(by_hash),
        "parser": parser,
        "text": [parse.text for parse in parses],
        "words": ["\t".join(parse.words) for parse in parses],
        **{name: [getattr(parse, name) for parse in parses] for name in _ARRAYS},
    }
    upsert(connection, "parses", columns, "text_hash, parser", mostly_new=True)
