"""The record of each run: its source, its model and how far it got."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine

from fraudlang.errors import FraudlangError
from fraudlang.io.reading.cells import replace_surrogates
from fraudlang.store.copying import storable_json

_LONGEST_SOURCE = 200
_ANALYSE_FROM = 500  # rows; an on-demand server rarely lives until autovacuum
_EVENT_TABLES = (
    "parses (text_hash, parser), "
    "event_versions (event_key, lineage, source, event_id, text_hash, parser, label), "
    "scores (event_key, lineage, model, parser, score, flagged, queued_in)"
)
_ROW_TABLES = (
    "row_sets, model_features, row_history (fit, moment, source), "
    "scored_rows (set_id, row_id, content, last_run, has_own_id, score, flagged)"
)


@dataclass(frozen=True)
class Run:
    id: int
    source: str
    # Without a file or a name, there is no telling that two inputs are the same export.
    source_is_known: bool


def begin_run(store: Engine, command: str, file: str | Path, source: str | None) -> Run:
    if source is not None and not (0 < len(source) <= _LONGEST_SOURCE and source.isprintable()):
        raise FraudlangError(f"--source takes a name of 1 to {_LONGEST_SOURCE} characters.")
    path = _path_of(file)
    with store.begin() as connection:
        if source is None and path:
            name = _name_after(connection, path)
        else:
            name = source or "stdin"
            _add_source(connection, name, None)
        run_id = connection.exec_driver_sql(
            "insert into runs (command, source, path) values (%s, %s, %s) returning run_id",
            (command, name, path and str(path)),
        ).scalar_one()
    return Run(run_id, name, bool(path) or source is not None)


def last_source_of(store: Engine, file: str | Path) -> str | None:
    """The source that the file was last stored under, unless that is just its name."""
    with store.connect() as connection:
        return connection.exec_driver_sql(
            "select case when s.path is distinct from r.path then source end "
            "from runs r join sources s using (source) where r.path = %s "
            "order by run_id desc limit 1",
            (str(_path_of(file)),),
        ).scalar()


def all_sources(connection: Connection) -> list[str]:
    return list(connection.exec_driver_sql("select source from sources order by 1").scalars())


def check_source(connection: Connection, source: str) -> None:
    if source not in (known := all_sources(connection)):
        listed = f"The sources are: {', '.join(map(repr, known[:30]))}." if known else ""
        raise FraudlangError(f"There is no source {source!r}. {listed or 'Nothing is stored.'}")


def record_model(store: Engine, run: Run, version: str, settings: dict[str, Any]) -> None:
    with store.begin() as connection:
        connection.exec_driver_sql(
            "insert into models (model, settings) values (%(model)s, %(settings)s) "
            "on conflict do nothing; update runs set model = %(model)s where run_id = %(run)s",
            {"model": version, "settings": storable_json(settings), "run": run.id},
        )


def finish_run(store: Engine, run: Run, rows: int, parsed: int | None) -> None:
    """`parsed` is None for a run over a table, which has no texts."""
    with store.begin() as connection:
        connection.exec_driver_sql(
            "update runs set finished_at = now(), row_count = %s, parsed_count = %s "
            "where run_id = %s",
            (rows, parsed, run.id),
        )
        if rows >= _ANALYSE_FROM:
            tables = _ROW_TABLES if parsed is None else _EVENT_TABLES
            connection.exec_driver_sql(
                f"set local default_statistics_target = 10; analyze (skip_locked) {tables}"
            )


def _path_of(file: str | Path) -> Path | None:
    """None for a stream."""
    path = Path(file).expanduser()
    if not (path.is_file() or path.is_dir()) or str(file).startswith(("/dev/std", "/dev/fd/")):
        return None
    whole = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
    return Path(replace_surrogates(str(whole)))


def _name_after(connection: Connection, path: Path) -> str:
    """The file's name, with as many of its folders as tell it from other files of that name."""
    for first in reversed(range(len(path.parts))):
        name = Path(*path.parts[first:]).as_posix()
        if _add_source(connection, name, str(path)) == str(path):
            break
    return name


def _add_source(connection: Connection, name: str, path: str | None) -> str | None:
    """The path that the name belongs to, which is this one if the name is new."""
    return connection.exec_driver_sql(
        "insert into sources as s values (%s, %s) "
        "on conflict (source) do update set path = s.path returning path",
        (name, path),
    ).scalar_one()
