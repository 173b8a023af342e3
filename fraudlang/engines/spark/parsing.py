"""Parse and store events on the executors."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import asdict
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from fraudlang.engines.spark.files import list_files
from fraudlang.engines.spark.outputs import refuse_inside
from fraudlang.engines.spark.pieces import TEXTS, Piece, Pieces, row_count, survey
from fraudlang.engines.spark.session import open_spark
from fraudlang.io.reading.event_columns import choose_columns
from fraudlang.io.reading.input import Input
from fraudlang.language.parsing.parser import Parser
from fraudlang.progress import advance, log
from fraudlang.scoring.conllu_output import documents, open_conllu
from fraudlang.scoring.events import EventReader
from fraudlang.scoring.parsed_batch import ParsedBatch
from fraudlang.store.connection import Store
from fraudlang.store.runs import Run, begin_run, last_reading

_TASKS_PER_ROUND = 100


def parse(
    store: Store,
    given: Input,
    parser: Parser,
    output: str | Path | None,
    source: str | None,
    master: str | None,
) -> None:
    with ExitStack() as stack:
        files = list_files(file := str(given.path), stack)
        refuse_inside(file, output)
        stream = stack.enter_context(open_conllu(output)) if output else None
        before = last_reading(store, file, source)[1]
        cluster = stack.enter_context(open_spark(master))
        pieces = survey(cluster, files, TEXTS, given.encoding, given.sheet, given.header)
        table: Any = Pieces(pieces)
        columns = choose_columns(table, given.asked, before)
        run = begin_run(store, "parse", file, source, asdict(columns))
        work = partial(
            _parse_piece, EventReader(columns, (), parser, parser.version), run, bool(output)
        )
        results = cluster.keep(cluster.spread(pieces).flatMap(cluster.once_per_worker(work)))
        counts = cluster.collect("Parsing", results.keys())
        with_text, new = (sum(own[place] for own in counts) for place in (0, 1))
        if stream:
            advance("Writing")
            stream.writelines(conllu for _, conllu in results.toLocalIterator())
        run.finish(row_count(pieces), new)
    advance("")
    log.info(
        f"Parsed {with_text:,} of {row_count(pieces):,} events. Texts newly parsed: {new:,}. "
        f"Stored as source {run.source!r}."
    )


def on_executors[Batch, Result](
    work: Callable[[Batch], Result], batches: Iterable[Batch], store: Store, master: str | None
) -> Generator[Result]:
    """Map `work`, which uses `store`, over batches that this process has read."""

    def task(batch: Batch) -> Result:
        with store:
            return work(batch)

    with open_spark(master) as cluster:
        shared, waiting = cluster.once_per_worker(task), iter(batches)
        # In rounds, since all that is sent or collected at once must fit in Java's memory.
        while some := list(islice(waiting, max(_TASKS_PER_ROUND, cluster.cores))):
            yield from cluster.collect("Parsing", cluster.spread(some).map(shared))


def _parse_piece(
    reader: EventReader, run: Run, as_conllu: bool, piece: Piece
) -> Iterator[tuple[tuple[int, int], bytes]]:
    before = piece.rows_before
    with run.store, piece.open() as table:
        for events in reader.batches(table, before):
            batch = ParsedBatch.of(events, reader.parser, None, run.store)
            # With their events, or `db forget` could never find these texts.
            with run.loading() as connection:
                batch.save(connection, run, marked=False)
            conllu = documents(batch, before) if as_conllu else b""
            yield (sum(map(bool, batch.texts)), len(batch.new)), conllu
            before += len(events)
