"""Stored links from events to known writers, with the habits behind them."""

from collections.abc import Sequence

from sqlalchemy import Connection

from fraudlang.linking.ratios import COPIED
from fraudlang.linking.writers import Attribution
from fraudlang.store.copying import as_columns, copy_into, upsert, uuid_array

_ATTRIBUTIONS = (
    "event_key, known_source, topic_masked, verdict, author, likelihood_ratio, known_key, "
    "runner_up, runner_up_ratio, runner_up_key, copied_key"
)
_HABITS = (
    "event_key, known_source, rank, kind, habit, weight, writer_share, others_share, example, "
    "known_key, known_example"
)


def save_known_texts(connection: Connection, keys: Sequence[bytes], authors: Sequence[str]) -> None:
    columns = {"event_key": list(keys), "author": list(authors)}
    upsert(connection, "known_texts", columns, "event_key", "author = excluded.author")


def save_attributions(
    connection: Connection,
    attributions: dict[bytes, Attribution],
    known_source: str,
    known_keys: Sequence[bytes],
    topic_masked: bool,
) -> None:
    """Replace what an earlier run found for these events among the same known writers."""
    links, habits = [], []
    for key, (verdict, best, second, shared) in attributions.items():
        nearest = known_keys[best.known_row]
        runner_up = (*second[:2], known_keys[second.known_row]) if second else (None,) * 3
        copied = nearest if verdict == COPIED else None
        links.append(
            (key, known_source, topic_masked, verdict, *best[:2], nearest, *runner_up, copied)
        )
        habits += [
            (key, known_source, rank, *habit[:6], known_keys[habit.known_row], habit.known_example)
            for rank, habit in enumerate(shared, 1)
        ]
    connection.exec_driver_sql(
        "select pg_advisory_xact_lock(hashtext('fraudlang attributions')); "
        "delete from attributions where event_key = any(%s::uuid[]) and known_source = %s",
        (uuid_array(attributions), known_source),
    )
    copy_into(connection, "attributions", as_columns(_ATTRIBUTIONS, links))
    copy_into(connection, "attribution_habits", as_columns(_HABITS, habits))
