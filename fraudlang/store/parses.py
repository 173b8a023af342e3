"""Stored parses, keyed by the hash of the cleaned text and the parser's version."""

from collections.abc import Iterable
from hashlib import sha256

from sqlalchemy import Connection

from fraudlang.language.parsing.parse import Parse
from fraudlang.store.copying import pack_array, unpack_array, upsert

_ARRAYS = {
    "starts": "i4",
    "ends": "i4",
    "heads": "i4",
    "relations": "i2",
    "tags": "i2",
    "sentence_starts": "i4",
}


def text_hash(text: str) -> bytes:
    return sha256(text.encode()).digest()[:16]


def hash_list(hashes: Iterable[bytes]) -> str:
    """As a Postgres array of uuid."""
    return "{" + ",".join(key.hex() for key in hashes) + "}"


def find_parses(connection: Connection, texts: Iterable[str], parser: str) -> dict[str, Parse]:
    by_hash = {text_hash(text): text for text in texts}
    rows = connection.exec_driver_sql(
        f"select uuid_send(text_hash), words, {', '.join(f'array_send({a})' for a in _ARRAYS)} "
        "from parses where text_hash = any(%s::uuid[]) and parser = %s",
        (hash_list(by_hash), parser),
    )
    parses = (
        Parse(by_hash[bytes(key)], words.split("\t"), *map(unpack_array, arrays, _ARRAYS.values()))
        for key, words, *arrays in rows
    )
    return {parse.text: parse for parse in parses}


def save_parses(connection: Connection, parses: Iterable[Parse], parser: str) -> None:
    rows = [
        (
            text_hash(parse.text),
            parser,
            parse.text,
            "\t".join(parse.words),
            *(pack_array(getattr(parse, name), kind) for name, kind in _ARRAYS.items()),
        )
        for parse in parses
    ]
    columns = f"text_hash, parser, text, words, {', '.join(_ARRAYS)}"
    upsert(connection, "parses", columns, rows, "do nothing")
