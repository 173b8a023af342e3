"""Score transactions on the executors, with the local engine's steps for each batch."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyspark import RDD

from fraudlang.engines.spark.cluster import Cluster
from fraudlang.engines.spark.files import list_files, source_name
from fraudlang.engines.spark.history import (
    Entries,
    WithHistory,
    read_ledgers,
    time_span,
    with_history,
    without_history,
)
from fraudlang.engines.spark.outputs import Scored, open_destination
from fraudlang.engines.spark.pieces import ROWS, Piece, row_count, survey
from fraudlang.engines.spark.session import open_spark
from fraudlang.models.tables.ids import Ids
from fraudlang.models.tables.ledger import Ledger
from fraudlang.models.tables.scores import COLUMNS
from fraudlang.models.tables.values import find_columns
from fraudlang.models.tables.windows import DAY
from fraudlang.models.transactions.gaps import gap_witnesses, warn_of_gaps
from fraudlang.models.transactions.model import TransactionModel
from fraudlang.steps.delivery import Delivery, open_delivery
from fraudlang.steps.requests import Input, Storing
from fraudlang.steps.row_scoring import choose_id, score_stretch, stretches
from fraudlang.steps.summary import Summary
from fraudlang.store.connection import StoreAddress
from fraudlang.store.row_history import load_history, save_history
from fraudlang.store.row_scores import RowSet
from fraudlang.store.runs import Run, begin_run, finish_run


def score(
    given: Input,
    model: TransactionModel,
    output: str | Path | None,
    history: Sequence[str],
    storing: Storing | None,
    as_json: bool,
    master: str | None,
) -> Summary:
    file, id, encoding, sheet, _ = given
    with ExitStack() as stack:
        files = list_files(file, stack)
        earlier = {name: list_files(name, stack) for name in history}
        storing = storing and Storing(source_name(file, storing.source))
        to = stack.enter_context(open_delivery(file, model, None, storing))
        destination = stack.enter_context(open_destination(file, output, COLUMNS, as_json))
        cluster = stack.enter_context(open_spark(master))
        pieces = survey(cluster, files, ROWS, encoding, sheet)
        find_columns(model.design, pieces[0].columns)
        id_column = choose_id(model, pieces[0].columns, id)
        address = StoreAddress.current() if storing else None
        tasks = without_history(cluster, pieces)
        if model.past:
            memory = _Memory(cluster, model, to, address)
            ledgers = [
                memory.of_earlier(name, survey(cluster, own, ROWS, encoding, None))
                for name, own in earlier.items()
            ]
            tasks = memory.history(pieces, id_column, ledgers)
        work = _Scoring(model, id_column, address, to.stored[1] if to.stored else None)
        to.summary.add(destination.deliver(cluster, tasks.map(cluster.once_per_worker(work))))
    return to.summary


@dataclass(frozen=True)
class _Scoring:
    model: TransactionModel
    id_column: str | None
    address: StoreAddress | None
    rows: RowSet | None

    def __call__(self, task: WithHistory) -> Scored:
        return task[0].number, self._batches(task)

    def _batches(self, task: WithHistory) -> Iterator[tuple[pa.RecordBatch, int]]:
        piece, history = task
        with self.address.join() if self.address else nullcontext() as store, piece.open() as table:
            to = Delivery(Summary(""), None, (store, self.rows) if store and self.rows else None)
            for stretch in stretches(table.marked_batches(), history, piece.rows_before):
                yield score_stretch(self.model, self.id_column, to, stretch), 0


@dataclass(frozen=True)
class _Memory:
    """Every source of history that the local engine has, in the same order of trust."""

    cluster: Cluster
    model: TransactionModel
    to: Delivery
    address: StoreAddress | None

    def of_earlier(self, file: str, pieces: Sequence[Piece]) -> RDD[Ledger]:
        store = self.to.stored[0] if self.to.stored else None
        run = begin_run(store, "history", file, source_name(file, None)) if store else None
        ledgers = self._remembered(pieces, choose_id(self.model, pieces[0].columns, None), run)
        time_span(self.cluster, ledgers)  # so that they are stored by now
        if store and run:
            finish_run(store, run, row_count(pieces), None)
        return ledgers.map(lambda entries: entries.ledger)

    def history(
        self, pieces: Sequence[Piece], id_column: str | None, given: Sequence[RDD[Ledger]]
    ) -> RDD[WithHistory]:
        design, past = self.model.design, self.model.past
        assert past
        own = self._remembered(pieces, id_column, self.to.stored[1].run if self.to.stored else None)
        if not (span := time_span(self.cluster, own)):
            return with_history(design, pieces, own)
        stored = self._stored(span[0] - design.horizon * DAY, span[1], len(pieces))
        earlier = [*given[::-1], *stored, self.cluster.spread([past])]
        known = self.cluster.context.union([own.map(lambda entries: entries.ledger), *earlier])
        period = *span, design.roles.label_delay
        telling = known.map(lambda ledger: gap_witnesses(ledger, *period))
        warn_of_gaps(Ledger.stacked(self.cluster.collect("Reading the history", telling)), *period)
        return with_history(design, pieces, own, earlier)

    def _remembered(
        self, pieces: Sequence[Piece], id_column: str | None, run: Run | None
    ) -> RDD[Entries]:
        remember = None
        if self.address and run:
            remember = partial(_save, self.address, run, self.model.fit_version)
        return read_ledgers(self.cluster, self.model.design, pieces, id_column, remember)

    def _stored(self, start: float, end: float, count: int) -> list[RDD[Ledger]]:
        if not self.address:
            return []
        edges = np.linspace(start, np.nextafter(end, np.inf), max(count, self.cluster.cores) + 1)
        periods = list(zip(edges[:-1], np.nextafter(edges[1:], -np.inf), strict=True))
        entities = len(self.model.design.roles.entities)
        load = partial(_load, self.address, self.model.fit_version, entities)
        return [self.cluster.keep(self.cluster.spread(periods).map(load))]


def _save(address: StoreAddress, run: Run, fit: str, ledger: Ledger, ids: Ids) -> None:
    with address.join() as store:
        save_history(store, run, fit, ledger, ids)


def _load(address: StoreAddress, fit: str, entities: int, period: tuple[float, float]) -> Ledger:
    with address.join() as store:
        return load_history(store, fit, entities, *period)
