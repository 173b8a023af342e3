"""The record of each run: its source, its model and how far it got."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from fraudlang.errors import FraudlangError
from fraudlang.io.reading.cells import replace_surrogates
from fraudlang.io.writing.atomic import is_stream
from fraudlang.models.model import Model
from fraudlang.records import Columns
from fraudlang.store.connection import Store
from fraudlang.store.copying import storable_json
from fraudlang.store.models import register_model
from fraudlang.store.queue import trim_source
from fraudlang.store.sources import STDIN, add_source, name_after

_OF_EVENTS = "parses, event_versions, file_labels, campaign_members, campaign_ties, judged_records"
SHARE_LOCK = "select pg_advisory_xact_lock_shared(hashtext('fraudlang records'))"
_NEXT_RUN = f"""
    {SHARE_LOCK};
    insert into runs (
        command, source, model, threshold, block_threshold, columns, row_count, finished_at
    )
    select %s, source, model, %s, %s, %s, %s, now() from sources, models
    where source_id = %s and model_id = %s returning run_id
"""
_ANALYSE_FROM = 500  # rows; an on-demand server rarely lives until autovacuum


@dataclass(frozen=True)
class Run:
    store: Store
    id: int
    source: str
    source_id: int
    scope: str  # of its records' subjects
    # Without a file or a name, there is no telling that two inputs are the same export.
    source_is_known: bool
    model_id: int | None = None
    holds_lock: bool = False  # in the one transaction of its store

    @contextmanager
    def loading(self) -> Iterator[Connection]:
        """Open a transaction in which no verdict, threshold or `forget` can interfere."""
        with self.store.begin() as connection:
            query = f"{SHARE_LOCK}; select 1 from runs where run_id = %s"
            if not (self.holds_lock or connection.exec_driver_sql(query, (self.id,)).all()):
                raise FraudlangError(f"Source {self.source!r} was forgotten meanwhile. Run again.")
            yield connection

    def with_model(self, model: Model) -> Run:
        with self.store.begin() as connection:
            model_id = register_model(connection, model)
            connection.exec_driver_sql(
                "update runs set model = %s, threshold = %s, block_threshold = %s "
                "where run_id = %s",
                (model.version, model.threshold, model.decision.block_threshold, self.id),
            )
        return replace(self, model_id=model_id)

    def finish(self, rows: int, parsed: int | None = None) -> None:
        """`parsed` is None for a run over a table, which has no texts."""
        with self.loading() as connection:
            connection.exec_driver_sql(
                "update runs set finished_at = now(), row_count = %s, parsed_count = %s "
                "where run_id = %s",
                (rows, parsed, self.id),
            )
            query = "delete from pending_texts where run_id = %s"
            pending = connection.exec_driver_sql(query, (self.id,)).rowcount
            if rows >= _ANALYSE_FROM:
                tables = "row_history" if parsed is None else _OF_EVENTS
                connection.exec_driver_sql(
                    "set local default_statistics_target = 10; "
                    f"analyze (skip_locked) sources, models, scores, {tables}"
                )
                if parsed is None:  # too many rows to look each one up, as events are
                    trim_source(connection, self.source)
        if pending >= _ANALYSE_FROM:
            self.store.maintain("vacuum (skip_locked)", "pending_texts")


class RunSeries:
    """Small runs of one model into one named source, each of them a single transaction."""

    def __init__(self, command: str, source: str, model: Model) -> None:
        self._command, self._source, self._model = command, source, model
        self._known = 0, 0, source  # the ids of the source and the model, and the scope

    def begin(self, store: Store, columns: Mapping[str, Any] | None, rows: int) -> Run:
        """`store` is from `Store.as_one`, so the run is stored whole or not at all."""
        limits = self._model.threshold, self._model.decision.block_threshold
        values = self._command, *limits, columns and storable_json(columns), rows
        with store.begin() as connection:
            source_id, model_id, scope = self._known
            run_id = connection.exec_driver_sql(_NEXT_RUN, (*values, source_id, model_id)).scalar()
            if run_id is None:  # the first, or the first since its source was forgotten
                found = add_source(connection, self._source, None, is_named=True)
                source_id, model_id = found.source_id, register_model(connection, self._model)
                self._known = source_id, model_id, (scope := self._source * found.is_named)
                ids = source_id, model_id
                run_id = connection.exec_driver_sql(_NEXT_RUN, (*values, *ids)).scalar_one()
        return Run(store, run_id, self._source, source_id, scope, True, model_id, holds_lock=True)


def begin_run(
    store: Store,
    command: str,
    place: str | Path | None,
    source: str | None,
    columns: Mapping[str, Any] | None = None,
) -> Run:
    """Start a run under `source`, or else under the name of the file or URL `place`."""
    path = _path_of(place)
    with store.begin() as connection:
        if source is None and path:
            found = name_after(connection, path)
        else:
            name = STDIN if source is None else source
            found = add_source(connection, name, None, is_named=source is not None)
        run_id = connection.exec_driver_sql(
            "insert into runs (command, source, path, columns) values (%s, %s, %s, %s) "
            "returning run_id",
            (command, found.source, path, columns and storable_json(columns)),
        ).scalar_one()
    scope = found.source if found.is_named else ""
    return Run(store, run_id, found.source, found.source_id, scope, bool(path or source))


def last_reading(
    store: Store, place: str | Path | None, source: str | None
) -> tuple[str | None, Columns | None]:
    """Find the source that a file was last stored under, and the columns that it was read with.

    The source is None where it is just the file's name.
    """
    with store.begin() as connection:
        found = connection.exec_driver_sql(
            "select case when s.path is distinct from r.path then source end, columns "
            "from distinct_runs r join sources s using (source) "
            "where coalesce(source = %s, r.path = %s) and command !~ 'history|transactions|enron' "
            "order by model is not null desc, run_id desc limit 1",
            (source, _path_of(place)),
        ).first()
    if not found:
        return source, None
    return source or found[0], found[1] and replace(Columns.from_json(found[1]), features=())


def _path_of(place: str | Path | None) -> str | None:
    """None for a stream."""
    if place is None:
        return None
    if "://" in str(place):
        return str(place).rstrip("/")
    path = Path(place).expanduser()
    if str(place) == "-" or is_stream(path) or str(place).startswith("/dev/std"):
        return None
    whole = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
    return replace_surrogates(str(whole))
