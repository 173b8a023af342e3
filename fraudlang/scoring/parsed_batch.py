"""The steps that training and scoring share: clean a batch, parse what is new, store it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from sqlalchemy import Connection

from fraudlang.batches import in_batches
from fraudlang.language.parsing.parse import Parse
from fraudlang.language.parsing.parser import Parser
from fraudlang.language.preparing import Prepared, parse_each_once, prepare, with_hidden
from fraudlang.language.pretrained.encoder import Encoder
from fraudlang.linking.marks import Marks, marks_of
from fraudlang.models.text.model import TextModel
from fraudlang.records import Event
from fraudlang.store.connection import Store
from fraudlang.store.event_saving import save_events
from fraudlang.store.identity import EventIdentity
from fraudlang.store.joining import Tie, join_campaigns
from fraudlang.store.parses import find_parses, save_parses
from fraudlang.store.runs import Run
from fraudlang.store.sentence_vectors import save_vectors, with_stored_vectors


def event_batches(events: Iterable[Event]) -> Iterator[list[Event]]:
    return in_batches(events, lambda e: len(e.description) + sum(map(len, e.fields.values())) // 4)


@dataclass(frozen=True)
class ParsedBatch:
    events: list[Event]
    texts: list[str]  # cleaned; empty where the status says why
    statuses: list[str]
    parses: dict[str, Parse]  # by text
    new: list[Parse]
    newly_encoded: list[Parse]
    parser: Parser
    encoder: Encoder | None
    by_event: list[Parse | None]  # these also know what each event hides
    others: dict[int, list[Parse]]  # by row, the readings that a model did not keep

    @classmethod
    def of(
        cls,
        events: list[Event],
        parser: Parser,
        encoder: Encoder | None,
        store: Store | None,
        model: TextModel | None = None,
    ) -> Self:
        """Clean and parse events. `model` keeps each one's worst reading, or else its first."""
        prepared = [
            Prepared("", f"unreadable: {e.problem}") if e.problem else prepare(e.description)
            for e in events
        ]
        texts = [text for own in prepared for text in (own.readings if model else [own.text])]
        known, encoded = {}, {}
        if store:
            with store.begin() as connection:
                known = find_parses(connection, texts, parser.version)
                if encoder:
                    versions = parser.version, encoder.version
                    encoded = with_stored_vectors(connection, known.values(), *versions)
        new = parse_each_once([text for text in texts if text not in known], parser)
        parses = known | new
        bare = [parse for text, parse in parses.items() if text not in encoded]
        newly_encoded = encoder.encode(bare) if encoder else []
        parses |= encoded | {parse.text: parse for parse in newly_encoded}
        others = {}
        if model:
            kept = model.keep_worst(prepared, parses)
            others = {
                row: [parses[text] for text in own.readings if text != worst.text]
                for row, (own, worst) in enumerate(zip(prepared, kept, strict=True))
                if worst and own.others
            }
        else:
            kept = [with_hidden(parses.get(own.text), own) for own in prepared]
        # The other readings must not reach the store.
        texts = [parse.text if parse else "" for parse in kept]
        parses = {text: parses[text] for text in texts if text}
        return cls(
            *(events, texts, [own.status for own in prepared], parses),
            [parse for parse in new.values() if parse.text in parses],
            [parse for parse in newly_encoded if parse.text in parses],
            *(parser, encoder, kept, others),
        )

    def save(self, connection: Connection, run: Run, *, marked: bool = True) -> list[EventIdentity]:
        """Store the events and their parses. If `marked`, campaigns are to be joined next."""
        self.save_parses(connection)
        marks = self.marks if marked else None
        return save_events(connection, run, self.events, self.texts, self.parser.version, marks)

    @cached_property
    def marks(self) -> list[Marks]:
        return marks_of(self.by_event, [own.fields for own in self.events])

    def join_campaigns(
        self,
        connection: Connection,
        run: Run,
        identities: Sequence[EventIdentity],
        marks: Sequence[Marks],
        known_ties: Sequence[Tie] = (),
    ) -> None:
        """Add the saved events that have a text to the stored campaigns."""
        rows = zip(identities, marks, self.texts, strict=True)
        worded = {own.key: found for own, found, text in rows if text}
        join_campaigns(connection, run.id, identities, worded, known_ties)

    def save_parses(self, connection: Connection) -> None:
        # All of them, since those that were found in the store may have been forgotten since.
        save_parses(connection, self.parses.values(), self.parser.version)
        if self.encoder:
            save_vectors(connection, self.newly_encoded, self.parser.version, self.encoder.version)
