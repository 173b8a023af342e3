"""How an executor reads the events of a piece."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from fraudlang.engines.spark.pieces import Piece
from fraudlang.errors import FraudlangError
from fraudlang.io.reading.events import Columns, Event, read_events
from fraudlang.language.parsing.parser import Parser
from fraudlang.steps.parsed_batch import event_batches


@dataclass(frozen=True)
class EventReader:
    columns: Columns
    parser: Parser
    version: str  # of the driver's parser

    def batches(self, piece: Piece) -> Iterator[list[Event]]:
        if self.parser.version != self.version:
            raise FraudlangError(
                "An executor has other parser models than the driver. Give every machine the same."
            )
        with piece.open() as table:
            numbered = enumerate(read_events(table, self.columns), 1)
            yield from event_batches(
                event if event.has_own_id else _renumbered(event, number, piece.rows_before)
                for number, event in numbered
            )


def _renumbered(event: Event, number: int, rows_before: int) -> Event:
    return replace(event, id=f"{event.id.removesuffix(str(number))}{rows_before + number}")
