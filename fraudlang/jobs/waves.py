"""List the growing groups of recent events."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Any, NamedTuple

from sqlalchemy import Row

from fraudlang.errors import FraudlangError
from fraudlang.io.reading.durations import read_duration
from fraudlang.jobs.limits import checked_limit
from fraudlang.jobs.similar import opening
from fraudlang.linking.contacts import find_contacts
from fraudlang.linking.likeness import CHARACTERS_READ
from fraudlang.linking.waves import Wave, find_waves
from fraudlang.progress import log
from fraudlang.store.connection import Store
from fraudlang.store.timeline import Timeline, longer_texts

COLUMNS: dict[str, type] = {
    "wave": int,
    "size": int,
    "unjudged": int,
    "words": str,
    "example": str,
    "contacts": str,
    "flagged": int,
    "fraud": int,
    "before": int,
    "example_id": str,
    "source": str,
    "ids": str,
}
MOST_RECENT, MOST_EARLIER = 20_000, 10_000
_PERIODS_NEAR = 7
_MOST_CONTACTS, _READ_FOR_CONTACTS, _CHARACTERS_FOR_CONTACTS = 5, 200, 20_000
_LONGEST_PERIOD = 100 * 365 * 86_400  # seconds; a longer one could reach before the year 1


class RecentWaves(NamedTuple):
    waves: list[tuple[Wave, list[Row]]]  # each with its events
    period: tuple[datetime, datetime] | None = None
    is_cut: bool = False  # to the latest `MOST_RECENT` events


def waves(
    store: Store, since: str = "24h", *, source: str | None = None, top: int = 20
) -> list[dict[str, Any]]:
    """List the waves that hold an unjudged event, the strongest first, as rows of `COLUMNS`."""
    found = recent_waves(store, since, source, checked_limit(top))
    return [wave_row(store, number, *pair) for number, pair in enumerate(found.waves, 1)]


def recent_waves(store: Store, since: str, source: str | None, top: int) -> RecentWaves:
    if not (seconds := read_duration(since, "--since")):
        raise FraudlangError(f"--since takes a period longer than zero, not {since!r}.")
    period = timedelta(seconds=min(seconds, _LONGEST_PERIOD))
    with store.begin() as connection:
        timeline = Timeline(connection, source, CHARACTERS_READ)
        if (end := timeline.end()) is None:
            log.info("No events are stored, other than for training. Run `fraudlang score` first.")
            return RecentWaves([])
        start = end - period
        recent = timeline.after(start, MOST_RECENT + 1)
        earlier = timeline.before(start, _PERIODS_NEAR * period, MOST_EARLIER)
    if is_cut := len(recent) > MOST_RECENT:
        recent, start = recent[:MOST_RECENT], recent[MOST_RECENT - 1].time
        log.warning(
            "Only the latest %s events are read. Choose fewer with --since or --source.",
            f"{MOST_RECENT:,}",
        )
    recent = [event for event in recent if event.is_current]
    log.info(
        "%s",
        f"{len(recent):,} events from {_minute(start)} to {_minute(end)} UTC, "
        f"beside {len(earlier):,} earlier or training events.",
    )
    found = find_waves([event.text for event in recent], [event.text for event in earlier])
    grouped = ((wave, [recent[place] for place in wave.members]) for wave in found)
    unsettled = (pair for pair in grouped if any(event.label is None for event in pair[1]))
    return RecentWaves(list(islice(unsettled, top)), (start, end), is_cut)


def _minute(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M}"


def wave_row(store: Store, number: int, wave: Wave, events: Sequence[Row]) -> dict[str, Any]:
    unjudged = [event for event in events if event.label is None]
    with store.begin() as connection:
        texts = longer_texts(connection, events[:_READ_FOR_CONTACTS], _CHARACTERS_FOR_CONTACTS)
    contacts = Counter(sorted(contact for text in texts for contact in set(find_contacts(text))))
    return {
        "wave": number,
        "size": len(events),
        "unjudged": len(unjudged),
        "words": ", ".join(wave.words),
        "example": opening(unjudged[0].text),
        "contacts": "; ".join(
            f"{contact} ({n})" for contact, n in contacts.most_common(_MOST_CONTACTS)
        ),
        "flagged": sum(event.flagged is True for event in events),
        "fraud": sum(event.label is True for event in events),
        "before": wave.before,
        "example_id": unjudged[0].id,
        "source": unjudged[0].source,
        "ids": ", ".join(event.id for event in unjudged),
    }
