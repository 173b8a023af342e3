"""Parse a file of events into CoNLL-U."""

import sys
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from fraudlang.batches import on_all_cores
from fraudlang.jobs.parsed_batch import ParsedBatch, event_batches
from fraudlang.jobs.scoring import refuse_overwriting
from fraudlang.progress import advance, log
from fraudlang.reading.events import as_names, choose_columns, read_events
from fraudlang.reading.tables import open_table
from fraudlang.text.parsing.conllu import to_conllu
from fraudlang.text.parsing.parser import Parser
from fraudlang.writing.atomic import explain_write_failures, replace_when_done


def parse(
    file: str | Path,
    output: str | Path,
    *,
    text: str | Sequence[str] = (),
    id: str | None = None,
    parser: str = "builtin",
    language: str = "en",
    stanza_models: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> None:
    """Write one CoNLL-U document per event to `output` ("-" is stdout). Needs no database."""
    chosen = Parser(parser, language, stanza_models)
    refuse_overwriting(file, output)
    rows = written = 0
    with ExitStack() as stack:
        table = stack.enter_context(open_table(file, encoding=encoding, sheet=sheet))
        events = read_events(table, choose_columns(table, text=as_names(text), id=id))
        stack.enter_context(explain_write_failures(output))
        if str(output) == "-":
            stream = sys.stdout.buffer
        else:
            stream = stack.enter_context(stack.enter_context(replace_when_done(output)).open("wb"))
        batches = event_batches(events)
        for batch in on_all_cores(lambda some: ParsedBatch.of(some, chosen, None, None), batches):
            for event, cleaned, status in zip(
                batch.events, batch.texts, batch.statuses, strict=True
            ):
                rows += 1
                if cleaned:
                    stream.write(to_conllu(batch.parses[cleaned], event.id, rows).encode())
                    written += 1
                else:
                    log.info("Left out event %r: %s.", event.id, status)
            advance("Parsing", table.fraction_read(), f"{rows:,} events")
        stream.flush()
    log.info(f"Parsed {written:,} of {rows:,} events.")
