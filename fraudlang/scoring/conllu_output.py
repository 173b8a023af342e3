"""Write parsed batches as CoNLL-U."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from fraudlang.io.writing.atomic import explain_write_failures, replace_when_done
from fraudlang.language.parsing.conllu import to_conllu
from fraudlang.progress import log
from fraudlang.scoring.parsed_batch import ParsedBatch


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
