"""Score on the executors, with the local engine's steps for each batch."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from pyspark import RDD

from fraudlang.engines.spark.files import list_files
from fraudlang.engines.spark.history import (
    Entries,
    WithHistory,
    read_ledgers,
    time_span,
    with_history,
    without_history,
)
from fraudlang.engines.spark.outputs import Destination, ScoredPiece, open_destination
from fraudlang.engines.spark.pieces import ROWS, TEXTS, Piece, Pieces, row_count, survey
from fraudlang.engines.spark.session import open_spark
from fraudlang.io.reading.input import Input
from fraudlang.models.tables.ids import Ids
from fraudlang.models.tables.ledger import Ledger
from fraudlang.models.tables.windows import DAY
from fraudlang.models.transactions.gaps import gap_witnesses, warn_of_gaps
from fraudlang.records import Scored, Summary, predict_batch, score_batch
from fraudlang.scoring.rows import RowSteps
from fraudlang.store.row_history import load_history, save_history
from fraudlang.store.runs import Run, begin_run


class SparkEngine:
    def __init__(self, given: Input, stack: ExitStack, master: str | None, of_text: bool) -> None:
        self._given, self._stack, self._destination = given, stack, Destination()
        files = list_files(str(given.path), stack)
        self._cluster = stack.enter_context(open_spark(master))
        sizes = TEXTS if of_text else ROWS
        self._pieces = survey(
            self._cluster, files, sizes, given.encoding, given.sheet, given.header
        )
        self.table = Pieces(self._pieces)

    def open_output(self, output: str | Path, columns: Any, as_json: bool) -> None:
        opened = open_destination(str(self._given.path), output, columns, as_json)
        self._destination = self._stack.enter_context(opened)

    def score(self, steps: Any, earlier: Sequence[Any]) -> Summary:
        """Run `steps` over the table. `earlier` are files to remember but not to score."""
        if getattr(steps.model, "past", None):
            tasks = self._history(steps, [self._of_earlier(file, steps) for file in earlier])
        else:
            tasks = without_history(self._cluster, self._pieces)
        cluster = self._cluster
        if not (steps.run and steps.account_column):
            work = cluster.once_per_worker(partial(_score_piece, steps))
            return self._destination.deliver(cluster, tasks.map(work))
        # Only accounts, ids, times and scores come to the driver.
        predicted = cluster.keep(tasks.flatMap(cluster.once_per_worker(partial(_predict, steps))))
        trails = dict(cluster.collect("Scoring", predicted.keys()))
        pasts = dict(zip(trails, steps.pasts(list(trails.values())), strict=True))
        record = cluster.once_per_worker(partial(_record, steps, pasts))
        return self._destination.deliver(cluster, predicted.mapPartitionsWithIndex(record))

    def _of_earlier(self, file: str | Path, steps: Any) -> RDD[Ledger]:
        files = list_files(file, self._stack)
        pieces = survey(self._cluster, files, ROWS, self._given.encoding, None, self._given.header)
        run = steps.run and begin_run(steps.run.store, "history", file, None)
        ledgers = self._remembered(
            pieces, RowSteps.of(steps.model, Input(file), Pieces(pieces)), run
        )
        time_span(self._cluster, ledgers)  # so that they are stored by now
        if run:
            run.finish(row_count(pieces))
        return ledgers.map(lambda entries: entries.ledger)

    def _history(self, steps: Any, given: Sequence[RDD[Ledger]]) -> RDD[WithHistory]:
        """Gather history from the same places as the local engine, in the same order of trust."""
        cluster, pieces, model = self._cluster, self._pieces, steps.model
        ledgers = self._remembered(pieces, steps, steps.run)
        if not (span := time_span(cluster, ledgers)):
            return with_history(model.design, pieces, ledgers)
        earlier = list(given[::-1])
        if steps.run:
            start, end = span[0] - model.design.horizon * DAY, np.nextafter(span[1], np.inf)
            edges = np.linspace(start, end, max(len(pieces), cluster.cores) + 1)
            periods = list(zip(edges[:-1], np.nextafter(edges[1:], -np.inf), strict=True))
            load = partial(_load, steps.run, model.history_name, len(model.design.roles.entities))
            earlier.append(cluster.keep(cluster.spread(periods).map(load)))
        earlier.append(cluster.spread([model.past]))
        known = cluster.context.union([ledgers.map(lambda entries: entries.ledger), *earlier])
        period = *span, model.design.roles.label_delay
        telling = known.map(lambda ledger: gap_witnesses(ledger, *period))
        warn_of_gaps(Ledger.stacked(cluster.collect("Reading the history", telling)), *period)
        return with_history(model.design, pieces, ledgers, earlier)

    def _remembered(self, pieces: Sequence[Piece], steps: Any, run: Run | None) -> RDD[Entries]:
        remember = partial(_save, run, steps.model.history_name) if run else None
        return read_ledgers(self._cluster, steps.model.design, pieces, steps.id_column, remember)


def _score_piece(steps: Any, task: WithHistory) -> ScoredPiece:
    piece, history = task

    def batches() -> Iterator[Scored]:
        with steps.run.store if steps.run else nullcontext(), piece.open() as table:
            for batch in steps.batches(table, piece.rows_before, history):
                yield score_batch(steps, batch)

    return piece.number, batches()


def _predict(steps: Any, task: WithHistory) -> Iterator[tuple[Any, Any]]:
    """Give each batch's name and trail, and then the batch."""
    piece, history = task
    with steps.run.store, piece.open() as table:
        for place, batch in enumerate(steps.batches(table, piece.rows_before, history)):
            predicted = predict_batch(steps, batch)
            yield ((piece.number, place), steps.trail(*predicted)), predicted


def _record(steps: Any, pasts: Any, number: int, held: Iterable[Any]) -> list[ScoredPiece]:
    def batches() -> Iterator[Scored]:
        with steps.run.store:
            for (name, _), predicted in held:
                yield steps.record(*predicted, pasts[name])

    return [(number, batches())]


def _save(run: Run, name: str, ledger: Ledger, ids: Ids) -> None:
    with run.store:
        save_history(run, name, ledger, ids)


def _load(run: Run, name: str, entities: int, period: tuple[float, float]) -> Ledger:
    with run.store:
        return load_history(run, name, entities, *period)
