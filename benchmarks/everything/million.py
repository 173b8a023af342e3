"""A day's small job beside a million stored events and a million stored transactions."""

from collections.abc import Iterator
from pathlib import Path

import fraudlang
from benchmarks.everything import commands, queries
from benchmarks.everything.generated_events import write_events
from benchmarks.paysim_rows import write_paysim

_EVENTS = 1_000_000


def fill(data: Path, at: Path) -> None:
    """Through the public functions, with nothing copied. A thousand events come with verdicts."""
    model = fraudlang.train(write_events(data, at / "past.csv", 1000, sentences=1), at / "text")
    stored = write_events(data, at / "stored.csv", _EVENTS, sentences=1)
    fraudlang.score(stored, model)
    write_paysim(rows := at / "stored-rows.csv", _EVENTS)
    fraudlang.transactions.score(rows, fraudlang.transactions.train(rows, at / "rows"))
    fraudlang.link(at / "past.csv")  # the first run reads every stored event
    write_events(data, at / "new.csv", 100)
    write_paysim(at / "rows.csv", 30_000)


def timings(data: Path, at: Path) -> Iterator[tuple[str, str]]:
    fill(data, at)
    yield from commands.timings(commands.daily(at))
    yield from queries.timings()
    fraudlang.export_sql(
        "select source, event_id, true as label from event_scores where flagged", at / "all.csv"
    )
    fraudlang.label(at / "all.csv")
    yield "query `review_queue`, all reviewed", queries.timing("review_queue")
    yield from commands.timings(commands.last(at))
