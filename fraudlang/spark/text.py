"""Score and parse events on the executors, with the local engine's steps for each batch."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from fraudlang.errors import FraudlangError
from fraudlang.jobs.parsed_batch import ParsedBatch, event_batches
from fraudlang.jobs.parsing import documents, open_conllu
from fraudlang.jobs.scoring import COLUMNS, ScoringSummary, score_events
from fraudlang.model_folder import SavedModel, save_model
from fraudlang.progress import advance, log
from fraudlang.reading.events import Columns, Event, choose_columns, read_events
from fraudlang.spark.files import list_files, source_name
from fraudlang.spark.outputs import Scored, open_destination, refuse_inside
from fraudlang.spark.pieces import TEXTS, Piece, row_count, survey
from fraudlang.spark.session import open_spark
from fraudlang.spark.shipping import Rebuilt
from fraudlang.store.connection import StoreAddress, open_store
from fraudlang.store.runs import Run, begin_run, finish_run, record_model
from fraudlang.text.model import TextModel
from fraudlang.text.parsing.parser import Parser

_TYPES = {str: pa.string(), float: pa.float64(), bool: pa.bool_()}
_SCHEMA = pa.schema({name: _TYPES[kind] for name, kind in COLUMNS.items()})


def score(
    file: str | Path,
    model: TextModel,
    output: str | Path | None,
    *,
    master: str | None,
    source: str | None,
    text: tuple[str, ...],
    id: str | None,
    encoding: str | None,
    sheet: str | None,
    store: bool,
    demo: bool,
) -> ScoringSummary:
    with ExitStack() as stack:
        files = list_files(file, stack)
        destination = stack.enter_context(open_destination(file, output, COLUMNS))
        database = stack.enter_context(open_store(demo=demo)) if store else None
        cluster = stack.enter_context(open_spark(master))
        pieces = survey(cluster, files, TEXTS, encoding, sheet)
        columns = choose_columns(pieces[0].heading(), text=text, id=id, remembered=model.columns)
        run = address = None
        if database:
            run = begin_run(database, "score", file, source_name(file, source))
            record_model(database, run, model.version, model.settings())
            address = StoreAddress.current(demo=demo)
        events = _Events(columns, model.parser, model.parser.version)
        work = _Scoring(events, _portable(model), address, run)
        scored = cluster.spread(pieces).map(cluster.once_per_worker(work))
        counts = destination.deliver(cluster, scored)
        if database and run:
            finish_run(database, run, counts.rows, counts.parsed)
    return ScoringSummary(run.source if run else None, model.version, *counts)


def parse(
    file: str | Path,
    parser: Parser,
    output: str | Path | None,
    *,
    master: str | None,
    source: str | None,
    text: tuple[str, ...],
    id: str | None,
    encoding: str | None,
    sheet: str | None,
) -> None:
    with ExitStack() as stack:
        files = list_files(file, stack)
        refuse_inside(file, output)
        stream = stack.enter_context(open_conllu(output)) if output else None
        store = stack.enter_context(open_store())
        cluster = stack.enter_context(open_spark(master))
        pieces = survey(cluster, files, TEXTS, encoding, sheet)
        columns = choose_columns(pieces[0].heading(), text=text, id=id)
        run = begin_run(store, "parse", file, source_name(file, source))
        events = _Events(columns, parser, parser.version)
        work = _Parsing(events, StoreAddress.current(), run, bool(output))
        results = cluster.keep(cluster.spread(pieces).flatMap(cluster.once_per_worker(work)))
        counts = results.mapPartitions(lambda batches: [_sums([own for own, _ in batches])])
        with_text, new = _sums(cluster.collect("Parsing", counts))
        if stream:
            advance("Writing")
            stream.writelines(conllu for _, conllu in results.toLocalIterator())
        finish_run(store, run, row_count(pieces), new)
    advance("")
    log.info(
        f"Parsed {with_text:,} of {row_count(pieces):,} events. Texts newly parsed: {new:,}. "
        f"Stored as source {run.source!r}."
    )


def _portable(model: TextModel) -> Any:
    """A model holds caches that cannot travel, so it goes as it would be saved."""
    arrays = model.method.arrays() | {"seen": model.seen}
    return Rebuilt(_load, SavedModel(model.settings(), arrays))


def _load(saved: SavedModel) -> TextModel:
    with tempfile.TemporaryDirectory() as folder:
        save_model(Path(folder), saved, card="")
        return TextModel.load(folder)


def _sums(pairs: Sequence[tuple[int, int]]) -> tuple[int, int]:
    return sum(first for first, _ in pairs), sum(second for _, second in pairs)


@dataclass(frozen=True)
class _Events:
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


@dataclass(frozen=True)
class _Scoring:
    events: _Events
    model: TextModel
    address: StoreAddress | None
    run: Run | None

    def __call__(self, piece: Piece) -> Scored:
        return piece.number, self._batches(piece)

    def _batches(self, piece: Piece) -> Iterator[tuple[pa.RecordBatch, int]]:
        with self.address.join() if self.address else nullcontext() as store:
            for events in self.events.batches(piece):
                rows, parsed = score_events(events, self.model, store, self.run)
                yield pa.record_batch(list(map(list, zip(*rows, strict=True))), _SCHEMA), parsed


@dataclass(frozen=True)
class _Parsing:
    events: _Events
    address: StoreAddress
    run: Run
    as_conllu: bool

    def __call__(self, piece: Piece) -> Iterator[tuple[tuple[int, int], bytes]]:
        before = piece.rows_before
        with self.address.join() as store:
            for events in self.events.batches(piece):
                batch = ParsedBatch.of(events, self.events.parser, None, store)
                # With their events, or `db forget` could never find these texts.
                with store.begin() as connection:
                    batch.save(connection, self.run)
                conllu = documents(batch, before) if self.as_conllu else b""
                yield (sum(map(bool, batch.texts)), len(batch.new)), conllu
                before += len(events)
