"""An encoder's vectors for the sentences of stored parses."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from sqlalchemy import Connection

from fraudlang.language.parsing.parse import Parse
from fraudlang.store.copying import upsert, uuid_array
from fraudlang.store.identity import text_hash


def with_stored_vectors(
    connection: Connection, parses: Iterable[Parse], parser: str, encoder: str
) -> dict[str, Parse]:
    """Those of the parses whose vectors are stored, by text."""
    by_hash = {text_hash(parse.text): parse for parse in parses}
    rows = connection.exec_driver_sql(
        "select uuid_send(text_hash), vectors from sentence_vectors "
        "where text_hash = any(%s::uuid[]) and parser = %s and encoder = %s",
        (uuid_array(by_hash), parser, encoder),
    )
    found = {}
    for key, packed in rows:
        parse = by_hash[bytes(key)]
        vectors = np.frombuffer(packed, "<f2").reshape(len(parse.sentence_starts), -1)
        found[parse.text] = replace(parse, sentence_vectors=vectors)
    return found


def save_vectors(
    connection: Connection, parses: Sequence[Parse], parser: str, encoder: str
) -> None:
    columns = {
        "text_hash": [text_hash(parse.text) for parse in parses],
        "parser": parser,
        "encoder": encoder,
        "vectors": [parse.sentence_vectors.astype("<f2").tobytes() for parse in parses],
    }
    upsert(connection, "sentence_vectors", columns, "text_hash, parser, encoder", mostly_new=True)
