"""What is stored beside a text event's score: its parse and its evidence."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from fraudlang.arrays import Floats
from fraudlang.language.parsing.parse import Parse
from fraudlang.models.text.model import TextModel
from fraudlang.store.copying import storable_json
from fraudlang.store.parses import find_parses

_EVENTS_AT_ONCE = 100  # a text may have millions of characters


class StoredEvidence(NamedTuple):
    key: str
    parse: Parse
    fields: dict[str, str]
    bias: float
    sentence_contributions: Floats
    contributions: Floats
    column_contributions: Floats
    by_passage: bool


def stored_evidence(
    connection: Connection, model: TextModel, keys: Sequence[str], longest: int | None = None
) -> Iterator[StoredEvidence]:
    """Of scored events, in no set order. Texts of over `longest` bytes are passed over."""
    for first in range(0, len(keys), _EVENTS_AT_ONCE):
        rows = connection.exec_driver_sql(
            """
            select event_key::text, p.text, e.fields, s.bias, s.sentence_contributions,
                s.contributions, s.column_contributions, s.by_passage
            from scores s join event_versions e using (event_key)
            join parses p on p.text_hash = e.text_hash and p.parser = s.parser
            where event_key = any(%(keys)s::uuid[]) and model = %(model)s
                and (%(longest)s is null or octet_length(p.text) <= %(longest)s)
            """,
            {
                "keys": list(keys[first : first + _EVENTS_AT_ONCE]),
                "model": model.version,
                "longest": longest,
            },
        ).all()
        parses = find_parses(connection, [row.text for row in rows], model.parser.version)
        for key, text, fields, bias, sentences, words, columns, by_passage in rows:
            levels = np.array(sentences), np.array(words), np.array(columns or [])
            yield StoredEvidence(key, parses[text], fields, bias, *levels, by_passage)


def training_parses(
    connection: Connection, model: TextModel, count: int, longest: int
) -> list[Parse]:
    """A sample of the sources that this model was trained on, under any of its thresholds."""
    texts = connection.exec_driver_sql(
        """
        select text from parses
        where parser = %(parser)s and octet_length(text) <= %(longest)s and text_hash in (
            select text_hash from events where source in (
                select source from runs join models using (model)
                where command = 'train' and settings -> 'training' = %(training)s::jsonb
            )
        )
        order by text_hash limit %(count)s
        """,
        {
            "parser": model.parser.version,
            "training": storable_json(model.training),
            "count": count,
            "longest": longest,
        },
    ).scalars()
    return list(find_parses(connection, texts, model.parser.version).values())
