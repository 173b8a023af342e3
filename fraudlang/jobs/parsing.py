"""Parse a file of events into CoNLL-U."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from fraudlang.batches import on_all_cores
from fraudlang.engines import wants_spark
from fraudlang.errors import FraudlangError
from fraudlang.jobs.parsed_batch import ParsedBatch, event_batches
from fraudlang.progress import advance, log
from fraudlang.reading.events import as_names, choose_columns, read_events
from fraudlang.reading.tables import open_table
from fraudlang.text.parsing.conllu import to_conllu
from fraudlang.text.parsing.parser import Parser
from fraudlang.writing.atomic import explain_write_failures, refuse_overwriting, replace_when_done


def parse(
    file: str | Path,
    output: str | Path | None = None,
    *,
    text: str | Sequence[str] = (),
    id: str | None = None,
    parser: str = "builtin",
    language: str = "en",
    stanza_models: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    source: str | None = None,
    engine: str = "local",
    master: str | None = None,
) -> None:
    """Write one CoNLL-U document per event to `output` ("-" is stdout).

    The local engine needs no database, and writes to stdout by default. Spark stores the events
    with their parses, and writes them only if `output` is given.
    """
    chosen, text = Parser(parser, language, stanza_models), as_names(text)
    refuse_overwriting(file, output)
    if wants_spark(engine, master):
        from fraudlang.spark.text import parse as parse_on_spark

        reading: dict[str, Any] = {"text": text, "id": id, "encoding": encoding, "sheet": sheet}
        parse_on_spark(file, chosen, output, master=master, source=source, **reading)
        return
    if source is not None:
        raise FraudlangError("--source is for --engine spark, which stores what it parses.")
    rows = written = 0
    with (
        open_table(file, encoding=encoding, sheet=sheet) as table,
        open_conllu(output or "-") as stream,
    ):
        batches = event_batches(read_events(table, choose_columns(table, text=text, id=id)))
        for batch in on_all_cores(lambda some: ParsedBatch.of(some, chosen, None, None), batches):
            stream.write(documents(batch, rows))
            rows += len(batch.events)
            written += sum(map(bool, batch.texts))
            advance("Parsing", table.fraction_read(), f"{rows:,} events")
    log.info(f"Parsed {written:,} of {rows:,} events.")


@contextmanager
def open_conllu(output: str | Path) -> Iterator[IO[bytes]]:
    with explain_write_failures(output):
        if str(output) == "-":
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        else:
            with replace_when_done(output) as draft, draft.open("wb") as stream:
                yield stream


def documents(batch: ParsedBatch, rows_before: int) -> bytes:
    found = []
    rows = zip(batch.events, batch.texts, batch.statuses, strict=True)
    for number, (event, cleaned, status) in enumerate(rows, rows_before + 1):
        if cleaned:
            found.append(to_conllu(batch.parses[cleaned], event.id, number))
        else:
            log.info("Left out event %r: %s.", event.id, status)
    return "".join(found).encode()
