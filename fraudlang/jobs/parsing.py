"""Parse a file of events into CoNLL-U."""

from collections.abc import Sequence
from pathlib import Path

from fraudlang.batches import on_all_cores
from fraudlang.engines import wants_spark
from fraudlang.errors import FraudlangError
from fraudlang.io.reading.event_columns import choose_columns
from fraudlang.io.reading.events import read_events
from fraudlang.io.reading.input import Input
from fraudlang.io.reading.tables import Records
from fraudlang.io.writing.atomic import refuse_overwriting
from fraudlang.language.parsing.parser import Parser
from fraudlang.progress import advance, log
from fraudlang.scoring.conllu_output import documents, open_conllu
from fraudlang.scoring.parsed_batch import ParsedBatch, event_batches
from fraudlang.store.connection import Store


def parse(
    store: Store,
    records: Records,
    output: str | Path | None = None,
    *,
    text: str | Sequence[str] = (),
    id: str | None = None,
    parser: str = "builtin",
    language: str = "en",
    stanza_models: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    header: bool | None = None,
    source: str | None = None,
    engine: str = "local",
    master: str | None = None,
) -> None:
    """Write one CoNLL-U document per event to `output` ("-" is stdout).

    The local engine needs no database, and writes to stdout by default. Spark stores the events
    with their parses, and writes them only if `output` is given.
    """
    chosen = Parser(parser, language, stanza_models)
    given = Input(records, text, id, encoding=encoding, sheet=sheet, header=header)
    refuse_overwriting(given.path, output)
    if wants_spark(engine, master, records):
        from fraudlang.engines.spark.parsing import parse as parse_on_spark

        parse_on_spark(store, given, chosen, output, source, master)
        return
    if source is not None:
        raise FraudlangError("--source is for --engine spark, which stores what it parses.")
    rows = written = 0
    with given.open() as table, open_conllu(output or "-") as stream:
        batches = event_batches(read_events(table, choose_columns(table, given.asked)))
        for batch in on_all_cores(lambda some: ParsedBatch.of(some, chosen, None, None), batches):
            stream.write(documents(batch, rows))
            rows += len(batch.events)
            written += sum(map(bool, batch.texts))
            advance("Parsing", table.fraction_read(), f"{rows:,} events")
    log.info(f"Parsed {written:,} of {rows:,} events.")
