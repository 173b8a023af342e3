"""The stored history of entities, so that tomorrow's file sees today's."""

import numpy as np

from fraudlang.models.tables.ids import Ids
from fraudlang.models.tables.ledger import Ledger
from fraudlang.models.tables.windows import BY_REVIEWER
from fraudlang.store.copying import fetch_columns, upsert
from fraudlang.store.runs import Run
from fraudlang.store.scores import stored_ids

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


def save_history(run: Run, name: str, ledger: Ledger, ids: Ids) -> None:
    """Store all of a ledger or none. A label replaces an earlier one, and a blank does not."""
    timed = np.flatnonzero(~np.isnan(ledger.times))
    if not len(timed):
        return
    with run.loading() as connection:
        # Runs of one model take turns, so each sees a file's history whole.
        connection.exec_driver_sql("select pg_advisory_xact_lock(hashtext(%s))", (name,))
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


def load_history(
    run: Run, name: str, entity_count: int, start: float, end: float, has_blanks: bool = True
) -> Ledger:
    """Fetch the rows between two moments, with their verdicts, the most recently stored first.

    The run's own rows are left out where the store knows no more of them, as of their labels if
    the run's table `has_blanks` for some.
    """
    kinds = (">u8", ">f8", ">f8", ">i2", (">u8", (entity_count,)))
    values = {"name": name, "start": float(start), "end": float(end)}
    values |= {"run": run.id, "has_blanks": has_blanks}
    with run.store.begin() as connection:
        return Ledger(*fetch_columns(connection, _LOAD, values, kinds))
