"""The stored history of entities, so that tomorrow's file sees today's."""

import numpy as np
from sqlalchemy import Connection

from fraudlang.arrays import Hashes
from fraudlang.models.tables.ids import Ids
from fraudlang.models.tables.ledger import Ledger
from fraudlang.models.tables.windows import BY_REVIEWER
from fraudlang.store.copying import fetch_columns, upsert
from fraudlang.store.row_scores import stored_ids
from fraudlang.store.runs import Run

_ROWS_AT_ONCE = 2**17
_UPDATE = (
    "label = case when excluded.label < 0 then stored.label else excluded.label end, "
    "row_id = excluded.row_id, has_own_id = excluded.has_own_id, "
    "last_run = greatest(stored.last_run, excluded.last_run)"
)
_LOAD = f"""
    select row_key, moment, amount, coalesce(judged.label, h.label)::smallint, entities
    from row_history h left join (
        select distinct on (1, 2, 3) source, record_id as row_id, moment,
            s.label::integer + {BY_REVIEWER} as label
        from standing_verdicts s join verdicts using (verdict_id)
        where not is_text and moment between %(start)s and %(end)s
        order by 1, 2, 3, s.label is null, verdict_id desc
    ) judged using (source, row_id, moment)
    where history = %(name)s and moment between %(start)s and %(end)s
        and (last_run <> %(run)s or judged.label is not null or h.label >= 0 and %(has_blanks)s)
    order by last_run desc
"""
_LOAD_SOME = f"""
    select row_key, moment, amount, coalesce((
        select s.label::integer + {BY_REVIEWER}
        from (select * from verdicts where record_id = row_id offset 0) v
        join standing_verdicts s using (verdict_id)
        where not is_text and (v.source, v.moment) = (h.source, h.moment)
        order by s.label is null, verdict_id desc limit 1
    ), label)::smallint, entities
    from ({{}}) h where history = %(name)s order by last_run desc
"""
# Runs of one model take turns, so each sees a file's history whole.
_TAKE_TURN = "select pg_advisory_xact_lock(hashtext(%s))"


def save_history(run: Run, name: str, ledger: Ledger, ids: Ids) -> None:
    """Store all of a ledger or none. A label replaces an earlier one, and a blank does not."""
    timed = np.flatnonzero(~np.isnan(ledger.times))
    if not len(timed):
        return
    with run.loading() as connection:
        connection.exec_driver_sql(_TAKE_TURN, (name,))
        for places in np.array_split(timed, len(timed) // _ROWS_AT_ONCE + 1):
            part, own = ledger.take(places), ids.take(places)
            columns = {
                "history": name,
                "moment": part.times,
                "row_key": part.keys.view(np.int64),
                "source": run.source,
                "row_id": stored_ids(own),
                "has_own_id": own.own & run.source_is_known,
                "amount": part.amounts,
                "label": part.labels,
                "entities": part.entities.astype(">u8"),
                "last_run": run.id,
            }
            key = "history, moment, row_key, source"
            upsert(connection, "row_history", columns, key, _UPDATE, mostly_new=True)
        # A corrected row has the id and the time of the row that it replaces.
        connection.exec_driver_sql(
            """
            delete from row_history where ctid = any (array(
                select ctid from (
                    select ctid, last_run, max(last_run) over (partition by moment, row_id) latest
                    from row_history
                    where history = %s and source = %s and has_own_id and moment between %s and %s
                ) versions where last_run < latest
            ))
            """,
            (name, run.source, float(ledger.times[timed].min()), float(ledger.times[timed].max())),
        )


def index_entities(connection: Connection, count: int) -> None:
    """Index the history by entity. Only the service needs that, so files are spared its cost."""
    for place in range(count):
        if not connection.exec_driver_sql(f"select to_regclass('history_by_{place}')").scalar():
            connection.exec_driver_sql(
                "select pg_advisory_xact_lock(hashtext('fraudlang schema')); create index if not "
                f"exists history_by_{place} on row_history ({_entity(place)}, moment)"
            )


def stored_keys(run: Run, name: str, moments: list[float]) -> dict[int, str]:
    """Give the id of each key at these moments in the run's source, and take the model's turn."""
    with run.loading() as connection:
        rows = connection.exec_driver_sql(
            f"{_TAKE_TURN}; select row_key, row_id from row_history "
            "where history = %s and moment = any(%s::float8[]) and source = %s",
            (name, name, moments, run.source),
        )
        return {key % 2**64: row_id for key, row_id in rows}


def load_history_of(run: Run, name: str, entities: Hashes, start: float, end: float) -> Ledger:
    """Fetch, of what `load_history` does, the rows that share one of `entities`."""
    values: dict[str, object] = {"name": name, "start": start, "end": end}
    parts = []
    for place, column in enumerate(entities.T):
        values[str(place)] = [own.to_bytes(8) for own in set(column.tolist()) - {0}]
        parts.append(
            f"select own.* from unnest(%({place})s::bytea[]) given, lateral (select * from "
            f"row_history where {_entity(place)} = given and moment between %(start)s and %(end)s "
            "offset 0) own"
        )
    query = _LOAD_SOME.format(" union ".join(parts))
    with run.store.begin() as connection:
        return Ledger(*fetch_columns(connection, query, values, _kinds(entities.shape[1])))


def load_history(
    run: Run, name: str, entity_count: int, start: float, end: float, has_blanks: bool = True
) -> Ledger:
    """Fetch the rows between two moments, with their verdicts, the most recently stored first.

    The run's own rows are left out where the store knows no more of them, as of their labels if
    the run's table `has_blanks` for some.
    """
    values = {"name": name, "start": float(start), "end": float(end)}
    values |= {"run": run.id, "has_blanks": has_blanks}
    with run.store.begin() as connection:
        return Ledger(*fetch_columns(connection, _LOAD, values, _kinds(entity_count)))


def _kinds(entity_count: int) -> tuple:
    return ">u8", ">f8", ">f8", ">i2", (">u8", (entity_count,))


def _entity(place: int) -> str:
    return f"substr(entities, {8 * place + 1}, 8)"
