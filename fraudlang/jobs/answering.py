"""Score the requests of many callers together, a database transaction for each batch."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import Any

from fraudlang.engines.local_history import Held, history_in_stream
from fraudlang.errors import FraudlangError, Unavailable
from fraudlang.io.reading.event_columns import with_subject
from fraudlang.io.reading.tables import open_table
from fraudlang.jobs.scoring import steps_of
from fraudlang.records import Scored, predict_batch, record_with_accounts
from fraudlang.scoring.requests import Expected, Request, Shape
from fraudlang.scoring.writer_keeper import WriterKeeper
from fraudlang.store.connection import Store
from fraudlang.store.models import apply_threshold
from fraudlang.store.row_history import index_entities
from fraudlang.store.runs import RunSeries

Answers = list[dict[str, Any]]
Asked = Mapping[str, Any] | Sequence[Mapping[str, Any]]  # one record, or a batch


class Answerer:
    """Scores with one loaded model, into one source. Threads may share it."""

    def __init__(
        self, store: Store, model: Any, source: str, account: str | None, time: str | None
    ) -> None:
        if model.kind == "enron":
            raise FraudlangError("An Enron model scores whole tables: use `fraudlang enron score`.")
        self._store, self._model = store, model
        self._expected = Expected(model, account, time)
        self._steps = lru_cache(64)(self._new_steps)
        command = "score" if model.kind == "text" else f"{model.kind} score"
        self._runs = RunSeries(command, source, model)
        with store.begin() as connection:
            apply_threshold(connection, model)
            if getattr(model, "past", None):
                index_entities(connection, len(model.design.roles.entities))

    def answer(self, asked: Sequence[Asked]) -> list[Answers | Exception]:
        """Give each request its answers, which are then stored, or else what went wrong."""
        outcomes: dict[int, Answers | Exception] = {}
        requests = {}
        for place, own in enumerate(asked):
            try:
                records = [own] if isinstance(own, Mapping) else own
                requests[place] = self._expected.request(records, strict=records is not own)
            except Exception as error:
                outcomes[place] = error
        for places in self._batches(requests):
            outcomes.update(zip(places, self._tried([requests[p] for p in places]), strict=True))
        return [outcomes.get(place, []) for place in range(len(asked))]

    def _batches(self, requests: Mapping[int, Request]) -> Iterator[list[int]]:
        """Join neighbours of one shape. An id that comes again is an edit, so it must be later."""
        places: list[int] = []
        ids: set[str] = set()
        for place, request in requests.items():
            own = {record[self._expected.columns.id or ""] for record in request.records}
            if places and (request.shape != requests[places[0]].shape or own & ids):
                yield places
                places, ids = [], set()
            places += [place] * bool(own)
            ids |= own
        if places:
            yield places

    def _tried(self, requests: list[Request]) -> list[Answers | Exception]:
        """One request's fault fails no other."""
        try:
            try:
                return [*self._score(requests)]
            except Unavailable:
                self._store.revive()
                return [*self._score(requests)]
        except Exception as error:
            if len(requests) == 1 or isinstance(error, Unavailable):
                return [error] * len(requests)
        return [self._tried([own])[0] for own in requests]

    def _score(self, requests: list[Request]) -> list[Answers]:
        records = [record for request in requests for record in request.records]
        steps, reading = self._steps(requests[0].shape)
        table: Any = open_table(records)
        predicted = None
        has_accounts = (column := steps.account_column) and any(own[column] for own in records)
        if has_accounts and steps.model.kind == "text":
            self._store.keeping(WriterKeeper).refresh(self._store)
        if not getattr(steps.model, "past", None):  # first, so that no verdict waits for a parse
            predicted = _predicted(steps, table, None)
        with self._store.as_one() as store:
            steps = replace(steps, run=self._runs.begin(store, reading, len(records)))
            if predicted is None:
                table = Held(table.all_marked_batches())
                predicted = _predicted(steps, table, history_in_stream(table, steps))
            if has_accounts:
                outputs = list(record_with_accounts(steps, predicted, []))
            else:
                outputs = [steps.record(*own, None) for own in predicted]
        rows = (row for scored in outputs for row in scored.output.to_pylist())
        return [
            [
                row | {"model": self._model.version, "absent": request.absent}
                for row in islice(rows, len(request.records))
            ]
            for request in requests
        ]

    def _new_steps(self, shape: Shape) -> tuple[Any, Mapping[str, Any] | None]:
        columns = with_subject(self._expected.columns, shape[0])
        steps = steps_of(self._model).reading_as(self._model, columns, *shape)
        return steps, steps.reading()


def _predicted(steps: Any, table: Any, history: Any) -> list[tuple[Any, Scored]]:
    return [predict_batch(steps, batch) for batch in steps.batches(table, 0, history)]
