"""What is stored beside a score: an event's parse and evidence, or the names of features."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, Row

from fraudlang.arrays import Floats
from fraudlang.language.parsing.parse import Parse
from fraudlang.store.parses import find_parses, parser_code, parses_of

_EVENTS_AT_ONCE = 100  # a text may have millions of characters


class StoredEvidence(NamedTuple):
    key: str
    parse: Parse
    fields: dict[str, str]
    features: list[str]  # the columns that were weighed
    bias: float
    sentence_contributions: Floats
    contributions: Floats
    column_contributions: Floats
    by_passage: bool


class StoredFeature(NamedTuple):
    name: str
    words: Sequence[str]  # what the values 0, 1, 2... stand for, if not for themselves


def stored_evidence(
    connection: Connection, scores: Sequence[Row], longest: int | None = None
) -> Iterator[StoredEvidence]:
    """Fetch the evidence of scored events, in no set order, unless over `longest` bytes long."""
    for first in range(0, len(scores), _EVENTS_AT_ONCE):
        some = scores[first : first + _EVENTS_AT_ONCE]
        rows = connection.exec_driver_sql(
            """
            select key::text, s.parser, cleaned_text(e) as text, e.fields,
                settings #> '{columns,features}', s.bias, s.sentence_contributions,
                s.word_contributions, s.column_contributions, s.by_passage
            from unnest(%(keys)s::uuid[], %(models)s::text[]) given (event_key, model)
            join models m using (model) join event_versions e using (event_key),
            scores_of_event(source, event_id, event_key) s
            where s.model_id = m.model_id and text_hash is not null
                and coalesce(octet_length(cleaned_text(e)) <= %(longest)s, true)
            """,
            {"keys": [s.key for s in some], "models": [s.model for s in some], "longest": longest},
        ).all()
        for row, parse in zip(rows, parses_of(connection, rows), strict=True):
            key, _, _, fields, features, bias, sentences, words, columns, by_passage = row
            assert parse
            levels = _floats(sentences, ">f8"), _floats(words, ">f4"), np.array(columns or [])
            yield StoredEvidence(key, parse, fields, features, bias, *levels, by_passage)


def _floats(packed: bytes | None, kind: str) -> Floats:
    return np.frombuffer(packed or b"", kind).astype(float)


def stored_features(
    connection: Connection, models: Iterable[str]
) -> dict[str, list[StoredFeature]]:
    features = defaultdict(list)
    for model, name, words in connection.exec_driver_sql(
        "select model, feature, words from model_features where model = any(%s::text[]) "
        "order by number",
        (list(models),),
    ):
        features[model].append(StoredFeature(name, words or ()))
    return features


def sample_parses(
    connection: Connection, sources: list[str], parser: str, count: int, longest: int
) -> list[Parse]:
    """Fetch some parses of the labelled events of these sources."""
    texts = connection.exec_driver_sql(
        """
        select distinct on (text_hash) cleaned_text(e)
        from event_versions e join file_labels using (subject, source)
        where source = any(%s::text[]) and octet_length(cleaned_text(e)) <= %s
            and exists (select from parses where parse_key = parse_key(text_hash, %s))
        order by text_hash limit %s
        """,
        (sources, longest, parser_code(parser), count),
    ).scalars()
    return list(find_parses(connection, texts, parser).values())
