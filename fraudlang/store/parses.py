"""Stored parses, keyed by the hash of the cleaned text and the parser."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from functools import cache
from hashlib import sha256

from sqlalchemy import Connection, Row

from fraudlang.language.parsing.parse import Parse
from fraudlang.store.copying import fetch_columns, upsert, uuid_array
from fraudlang.store.identity import text_hash
from fraudlang.store.parse_packing import Packed, pack, unpack


@cache
def parser_code(version: str) -> str:
    """Shorten a parser's version to the four characters that are stored. The first is its own."""
    return version[0] + b64encode(sha256(version.encode()).digest()).decode()[:3]


def parse_key(text: str, code: str) -> bytes:
    """Make the key of a text's parse, as the SQL function of this name does."""
    return text_hash(text)[:12] + code.encode()


def find_parses(connection: Connection, texts: Iterable[str], parser: str) -> dict[str, Parse]:
    """Fetch the stored parses of these texts by one version of a parser."""
    code = parser_code(parser)
    found = _fetch(connection, {parse_key(text, code): text for text in texts})
    return {parse.text: parse for parse in found.values()}


def parses_of(connection: Connection, rows: Sequence[Row]) -> list[Parse | None]:
    """Fetch the parse for each stored row that has a `text` and its `parser`."""
    keys = [parse_key(row.text, row.parser) if row.text else b"" for row in rows]
    found = _fetch(connection, {key: row.text for key, row in zip(keys, rows, strict=True) if key})
    return list(map(found.get, keys))


def save_parses(connection: Connection, given: Iterable[Parse], parser: str) -> None:
    """Store those that are not stored yet."""
    code = parser_code(parser)
    by_key = {parse_key(parse.text, code): parse for parse in given}
    query = "select parse_key from parses where parse_key = any(%s::uuid[])"
    for key in fetch_columns(connection, query, [uuid_array(by_key)], ["V16"])[0].tolist():
        del by_key[key]
    columns = {"parse_key": list(by_key), **pack(list(by_key.values()))._asdict()}
    upsert(connection, "parses", columns, "parse_key", mostly_new=True)


def _fetch(connection: Connection, texts: dict[bytes, str]) -> dict[bytes, Parse]:
    rows = connection.exec_driver_sql(
        "select uuid_send(parse_key), words, odd_words::text from parses "
        "where parse_key = any(%s::uuid[])",
        (uuid_array(texts),),
    ).all()
    keys = [bytes(key) for key, _, _ in rows]
    packed = Packed([words for _, words, _ in rows], [odd for _, _, odd in rows])
    return dict(zip(keys, unpack([texts[key] for key in keys], packed), strict=True))
