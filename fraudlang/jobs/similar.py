"""Find the stored events that are most like one event or text."""

from typing import Any

import numpy as np
from sqlalchemy import Row

from fraudlang.errors import FraudlangError
from fraudlang.jobs.limits import checked_limit
from fraudlang.language.cleaning import clean
from fraudlang.linking.likeness import CHARACTERS_READ, Likeness, words_of
from fraudlang.progress import log
from fraudlang.store.connection import Store
from fraudlang.store.timeline import Timeline, event_with_id

COLUMNS: dict[str, type] = {
    "id": str,
    "source": str,
    "similarity": float,
    "label": bool,
    "score": float,
    "opening": str,
}
MOST_LATEST, MOST_FRAUDS = 50_000, 10_000
_OPENING = 200  # characters


def similar(
    store: Store,
    id: str | None = None,
    text: str | None = None,
    *,
    source: str | None = None,
    top: int = 10,
) -> list[dict[str, Any]]:
    """List the events most like the one with this id, or like this text, as rows of `COLUMNS`."""
    if (id is None) == (text is None):
        raise FraudlangError("Give either --id ID or --text TEXT.")
    top = checked_limit(top)
    with store.begin() as connection:
        asked = None if id is None else event_with_id(connection, str(id), source)
    if not (words := words_of(asked.text if asked else clean(str(text)))):
        raise FraudlangError("That text has no words to compare. Give another.")
    found, is_cut = nearest(store, words, asked.subject if asked else None, source, top)
    if is_cut:
        log.info(
            "%s",
            f"This searches the latest {MOST_LATEST:,} events and the latest "
            f"{MOST_FRAUDS:,} confirmed frauds. With --source, it reaches further back in one.",
        )
    return [
        {
            "id": event.id,
            "source": event.source,
            "similarity": similarity,
            "label": event.label,
            "score": event.score,
            "opening": opening(event.text),
        }
        for event, similarity in found
    ]


def nearest(
    store: Store, words: str, own_subject: str | None, source: str | None, top: int
) -> tuple[list[tuple[Row, float]], bool]:
    """Find the events most like these words, each with its similarity. Were any left unread?"""
    with store.begin() as connection:
        timeline = Timeline(connection, source, CHARACTERS_READ)
        events = timeline.latest_and_frauds(MOST_LATEST, MOST_FRAUDS)
        is_cut = len(events) >= MOST_LATEST and timeline.has_more_than(MOST_LATEST)
    # An event's wording before an edit is of use only once someone has judged it.
    events = [
        event
        for event in events
        if (event.is_current or event.label is not None) and event.subject != own_subject
    ]
    likeness = Likeness([words, *(words_of(event.text) for event in events)])
    similarities = likeness.to_all(np.array([0]))[0, 1:]
    return [
        (events[place], round(float(similarities[place]), 4))
        for place in np.argsort(-similarities, kind="stable")[:top]
        if similarities[place] > 0
    ], is_cut


def opening(text: str) -> str:
    """Give a text's beginning, on one line."""
    line = " ".join(text.split())
    return line if len(line) <= _OPENING else f"{line[: _OPENING - 1]}…"
