"""What is stored beside a text event's score: its parse, its evidence and its links."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection

from fraudlang.arrays import Floats
from fraudlang.store.parses import find_parses
from fraudlang.text.model import TextModel
from fraudlang.text.parsing.parse import Parse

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
            "training": json.dumps(model.training),
            "count": count,
            "longest": longest,
        },
    ).scalars()
    return list(find_parses(connection, texts, model.parser.version).values())


def links_of(connection: Connection, keys: Sequence[str], most: int) -> dict[str, list[Any]]:
    """Up to `most` linked events of each kind, confirmed frauds first, and how many there are."""
    return _by_key(
        connection,
        """
        with tied as (
            select event_key, kind, other_key, other_source, other_id, other_label,
                string_agg(distinct detail, ', ') as detail
            from linked_events where event_key = any(%(keys)s::uuid[])
            group by 1, 2, 3, 4, 5, 6
        ), ranked as (
            select *, count(*) over own as of_kind, row_number() over (
                own order by other_label is true desc, other_source, other_id, other_key
            ) as place
            from tied window own as (partition by event_key, kind)
        )
        select r.event_key::text as owner, kind, other_key::text as key, other_source as source,
            other_id as id, other_label as label, left(detail, 300) as detail, of_kind,
            (select substr(text, 1, 160) from parses p where p.text_hash = e.text_hash limit 1)
                as opening
        from ranked r join event_versions e on e.event_key = r.other_key
        where place <= %(most)s order by place
        """,
        keys=list(keys),
        most=most,
    )


def writers_of(connection: Connection, keys: Sequence[str]) -> dict[str, list[Any]]:
    """Only where the evidence was enough: a mere likeliest name would accuse someone."""
    return _by_key(
        connection,
        "select event_key::text as owner, left(author, 200) as author, likelihood_ratio as ratio "
        "from author_links where event_key = any(%(keys)s::uuid[]) and verdict = 'linked' "
        "order by likelihood_ratio desc",
        keys=list(keys),
    )


def campaigns_of(connection: Connection, keys: Sequence[str]) -> dict[str, list[Any]]:
    """An event is tied to only a few others of its campaign, so the whole is counted here."""
    return _by_key(
        connection,
        """
        with own as (select * from event_campaigns where event_key = any(%(keys)s::uuid[]))
        select event_key::text as owner, campaign::text, events, frauds from own join (
            select campaign, count(*) as events, count(*) filter (where label) as frauds
            from event_campaigns where campaign in (select campaign from own) group by 1
        ) whole using (campaign)
        """,
        keys=list(keys),
    )


def _by_key(connection: Connection, query: str, **values: object) -> dict[str, list[Any]]:
    found = defaultdict(list)
    for row in map(dict, connection.exec_driver_sql(query, values).mappings()):
        found[row.pop("owner")].append(row)
    return found
