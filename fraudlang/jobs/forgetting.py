"""Take events out of the store."""

from fraudlang.errors import FraudlangError
from fraudlang.store.connection import open_store
from fraudlang.store.forgetting import forget_events


def forget(source: str | None = None, id: str | None = None) -> int:
    """Delete a source, or one event, with its parses and scores. Returns how many events went."""
    if source is None and id is None:
        raise FraudlangError("Say what to forget: --source NAME, --id ID, or both.")
    with open_store() as store:
        return forget_events(store, source, id)
