"""The steps that training and scoring share: clean a batch, parse what is new, store it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from sqlalchemy import Connection, Engine

from fraudlang.batches import in_batches
from fraudlang.reading.events import Event
from fraudlang.store.events import EventKeys, save_events
from fraudlang.store.parses import find_parses, save_parses
from fraudlang.store.runs import Run
from fraudlang.text.parsing.parse import Parse
from fraudlang.text.parsing.parser import Parser
from fraudlang.text.preparing import Prepared, parse_each_once, prepare


def event_batches(events: Iterable[Event]) -> Iterator[list[Event]]:
    return in_batches(events, lambda e: len(e.description) + sum(map(len, e.fields.values())) // 4)


@dataclass(frozen=True)
class ParsedBatch:
    events: list[Event]
    texts: list[str]  # cleaned; empty where the status says why
    statuses: list[str]
    parses: dict[str, Parse]  # by text
    new: list[Parse]
    parser: Parser

    @classmethod
    def of(cls, events: list[Event], parser: Parser, store: Engine | None) -> Self:
        prepared = [
            Prepared("", f"unreadable: {e.problem}") if e.problem else prepare(e.description)
            for e in events
        ]
        texts, statuses = map(list, zip(*prepared, strict=True))
        known = {}
        if store:
            with store.connect() as connection:
                known = find_parses(connection, texts, parser.version)
        new = parse_each_once([text for text in texts if text not in known], parser)
        return cls(events, texts, statuses, known | new, list(new.values()), parser)

    def save(
        self, connection: Connection, run: Run, labels: Sequence[bool | None] | None = None
    ) -> list[EventKeys]:
        labels = labels or [None] * len(self.events)
        save_parses(connection, self.new, self.parser.version)
        return save_events(connection, run, self.events, self.texts, labels, self.parser.version)
