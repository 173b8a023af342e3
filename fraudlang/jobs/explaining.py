"""Explain stored events."""

from fraudlang.models.text.explanation import Explanation
from fraudlang.models.text.model import TextModel
from fraudlang.store.connection import open_store
from fraudlang.store.events import find_events


def explain_stored(
    model: TextModel, id: str, source: str | None = None, *, demo: bool = False
) -> list[Explanation]:
    """What `model` makes of the stored event: one explanation, unless a file held the id twice."""
    with open_store(demo=demo) as store:
        events = find_events(store, id, source)
    return [model.explain(event.description, event.fields) for event in events]
