"""An encoder's vectors for the sentences of stored parses."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from sqlalchemy import Connection

from fraudlang.language.parsing.parse import Parse
from fraudlang.store.copying import upsert, uuid_array
from fraudlang.store.parses import parse_key, parser_code


def with_stored_vectors(
    connection: Connection, parses: Iterable[Parse], parser: str, encoder: str
) -> dict[str, Parse]:
    """Those of the parses whose vectors are stored, by text."""
    by_key = {parse_key(parse.text, parser_code(parser)): parse for parse in parses}
    rows = connection.exec_driver_sql(
        "select uuid_send(parse_key), vectors from sentence_vectors "
        "where parse_key = any(%s::uuid[]) and encoder = %s",
        (uuid_array(by_key), encoder),
    )
    found = {}
    for key, packed in rows:
        parse = by_key[bytes(key)]
        vectors = np.frombuffer(packed, "<f2").reshape(len(parse.sentence_starts), -1)
        found[parse.text] = replace(parse, sentence_vectors=vectors)
    return found


def save_vectors(
    connection: Connection, parses: Sequence[Parse], parser: str, encoder: str
) -> None:
    columns = {
        "parse_key": [parse_key(parse.text, parser_code(parser)) for parse in parses],
        "encoder": encoder,
        "vectors": [parse.sentence_vectors.astype("<f2").tobytes() for parse in parses],
    }
    upsert(connection, "sentence_vectors", columns, "parse_key, encoder", mostly_new=True)
