"""Score on this machine's cores: as a stream, or whole where rows need each other's history."""

import pickle
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from fraudlang.batches import on_all_cores
from fraudlang.io.reading.input import Input
from fraudlang.io.writing.atomic import refuse_overwriting
from fraudlang.io.writing.tables import open_output
from fraudlang.progress import advance
from fraudlang.records import Scored, Summary, predict_batch, record_with_accounts, score_batch

_HELD_BYTES = 2**26


class LocalEngine:
    def __init__(
        self, given: Input, stack: ExitStack, collect: Callable[[Any], None] | None
    ) -> None:
        """`collect` is given each batch of output."""
        self._given, self._stack, self._receivers = given, stack, [collect] if collect else []
        self.table = stack.enter_context(given.open())

    def open_output(self, output: str | Path, columns: Any, as_json: bool) -> None:
        refuse_overwriting(self._given.path or "", output)
        written = self._stack.enter_context(open_output(output, columns, as_json=as_json))
        self._receivers.append(written.write_batch)

    def score(self, steps: Any, earlier: Sequence[Any]) -> Summary:
        """Run `steps` over the table. `earlier` are records to remember but not to score."""
        table: Any = self.table
        summary, history = Summary(), None
        if getattr(steps.model, "past", None):
            from fraudlang.engines.local_history import Held, history_of

            table = Held(table.all_marked_batches())
            history = history_of(table, steps, self._given, earlier)
        batches = steps.batches(table, 0, history)
        if steps.run and steps.account_column:
            results = self._with_accounts(steps, batches)
        else:
            results = on_all_cores(partial(score_batch, steps), batches, spare=True)
        for scored in self._stack.enter_context(closing(results)):
            for receive in self._receivers:
                receive(scored.output)
            summary.add(Summary.of(scored))
            share = self.table.fraction_read() if history is None else summary.rows / len(history)
            advance("Scoring", share, f"{summary.rows:,} records")
        return summary

    def _with_accounts(self, steps: Any, batches: Iterator[Any]) -> Generator[Scored]:
        each = partial(on_all_cores, spare=True)
        with (
            SpooledTemporaryFile(_HELD_BYTES) as file,
            closing(each(partial(predict_batch, steps), batches)) as predicted,
        ):
            yield from record_with_accounts(steps, self._advancing(predicted), _Spool(file), each)

    def _advancing(self, batches: Iterator[Any]) -> Iterator[Any]:
        for batch in batches:
            yield batch
            advance("Scoring", self.table.fraction_read())


class _Spool:
    """A list that is kept in a private file, to be read once."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._count = file, 0

    def append(self, item: object) -> None:
        pickle.dump(item, self._file, pickle.HIGHEST_PROTOCOL)
        self._count += 1

    def __iter__(self) -> Iterator[Any]:
        self._file.seek(0)
        return (pickle.load(self._file) for _ in range(self._count))
