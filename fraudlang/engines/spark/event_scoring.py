"""Score events on the executors, with the local engine's steps for each batch."""

from collections.abc import Iterator
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from fraudlang.engines.spark.events import EventReader
from fraudlang.engines.spark.files import list_files, source_name
from fraudlang.engines.spark.outputs import Scored, open_destination
from fraudlang.engines.spark.pieces import TEXTS, Piece, survey
from fraudlang.engines.spark.session import open_spark
from fraudlang.engines.spark.shipping import Rebuilt
from fraudlang.models.text.model import TextModel
from fraudlang.steps.event_scoring import COLUMNS, score_events
from fraudlang.steps.requests import Input, Storing
from fraudlang.steps.summary import Summary
from fraudlang.store.connection import StoreAddress, open_store
from fraudlang.store.runs import Run, begin_run, finish_run, record_model


def score(
    given: Input,
    model: TextModel,
    output: str | Path | None,
    storing: Storing | None,
    master: str | None,
) -> Summary:
    with ExitStack() as stack:
        files = list_files(given.file, stack)
        destination = stack.enter_context(open_destination(given.file, output, COLUMNS))
        store = stack.enter_context(open_store(demo=storing.demo)) if storing else None
        cluster = stack.enter_context(open_spark(master))
        pieces = survey(cluster, files, TEXTS, given.encoding, given.sheet)
        columns = given.event_columns(pieces[0].heading(), model.columns)
        run = address = None
        if store and storing:
            run = begin_run(store, "score", given.file, source_name(given.file, storing.source))
            record_model(store, run, model.version, model.settings())
            address = StoreAddress.current(demo=storing.demo)
        events = EventReader(columns, model.parser, model.parser.version)
        # A model holds caches that cannot travel, so it goes as it would be saved.
        portable: Any = Rebuilt(TextModel.from_saved, model.to_saved())
        work = cluster.once_per_worker(_Scoring(events, portable, address, run))
        tally = destination.deliver(cluster, cluster.spread(pieces).map(work))
        if store and run:
            finish_run(store, run, tally.rows, tally.parsed)
    return Summary(model.version, run.source if run else None).add(tally)


@dataclass(frozen=True)
class _Scoring:
    events: EventReader
    model: TextModel
    address: StoreAddress | None
    run: Run | None

    def __call__(self, piece: Piece) -> Scored:
        return piece.number, self._batches(piece)

    def _batches(self, piece: Piece) -> Iterator[tuple[pa.RecordBatch, int]]:
        with self.address.join() if self.address else nullcontext() as store:
            for events in self.events.batches(piece):
                yield score_events(events, self.model, store, self.run)
