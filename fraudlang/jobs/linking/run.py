"""The steps that every kind of linking shares: parse and store the events, and keep count."""

from collections import Counter
from dataclasses import dataclass, field

from fraudlang.io.reading.tables import Table
from fraudlang.language.parsing.parse import Parse
from fraudlang.language.parsing.parser import Parser
from fraudlang.progress import advance
from fraudlang.records import Event
from fraudlang.scoring.parsed_batch import ParsedBatch
from fraudlang.store.runs import Run

Rows = list[tuple]


@dataclass
class LinkSummary:
    source: str
    rows: int = 0
    linked: int = 0  # to a known writer, or into a campaign
    parsed: int = 0  # texts that the store did not hold yet
    verdicts: Counter[str] = field(default_factory=Counter)


class LinkRun:
    def __init__(self, parser: Parser, run: Run, table: Table) -> None:
        self.store, self.parser, self.run, self.table = run.store, parser, run, table
        self.summary = LinkSummary(run.source)

    def store_batch(
        self, events: list[Event], run: Run
    ) -> tuple[ParsedBatch, list[bytes], dict[bytes, Parse]]:
        """Parse and store events. Return the batch, each event's key, and the parses by key."""
        batch = ParsedBatch.of(events, self.parser, None, self.store)
        with run.loading() as connection:
            keys = [event.key for event in batch.save(connection, run, marked=False)]
        pairs = zip(keys, batch.texts, strict=True)
        return batch, keys, {key: batch.parses[text] for key, text in pairs if text}

    def count(self, rows: int, parsed: int) -> None:
        self.summary.rows += rows
        self.summary.parsed += parsed
        advance("Linking", self.table.fraction_read(), f"{self.summary.rows:,} events")
