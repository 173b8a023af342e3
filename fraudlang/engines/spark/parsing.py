"""Parse and store events on the executors."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from fraudlang.engines.spark.events import EventReader
from fraudlang.engines.spark.files import list_files, source_name
from fraudlang.engines.spark.outputs import refuse_inside
from fraudlang.engines.spark.pieces import TEXTS, Piece, row_count, survey
from fraudlang.engines.spark.session import open_spark
from fraudlang.language.parsing.parser import Parser
from fraudlang.progress import advance, log
from fraudlang.steps.conllu_output import documents, open_conllu
from fraudlang.steps.parsed_batch import ParsedBatch
from fraudlang.steps.requests import Input
from fraudlang.store.connection import StoreAddress, open_store
from fraudlang.store.runs import Run, begin_run, finish_run


def parse(
    given: Input, parser: Parser, output: str | Path | None, source: str | None, master: str | None
) -> None:
    file = given.file
    with ExitStack() as stack:
        files = list_files(file, stack)
        refuse_inside(file, output)
        stream = stack.enter_context(open_conllu(output)) if output else None
        store = stack.enter_context(open_store())
        cluster = stack.enter_context(open_spark(master))
        pieces = survey(cluster, files, TEXTS, given.encoding, given.sheet)
        columns = given.event_columns(pieces[0].heading())
        run = begin_run(store, "parse", file, source_name(file, source))
        events = EventReader(columns, parser, parser.version)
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


def _sums(pairs: Sequence[tuple[int, int]]) -> tuple[int, int]:
    return sum(first for first, _ in pairs), sum(second for _, second in pairs)


@dataclass(frozen=True)
class _Parsing:
    events: EventReader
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
