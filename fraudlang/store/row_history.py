"""The stored history of entities, so that tomorrow's file sees today's."""

import numpy as np
import pyarrow as pa
from sqlalchemy import Engine

from fraudlang.models.tables.ids import Ids
from fraudlang.models.tables.ledger import Ledger
from fraudlang.store.column_copying import (
    byte_fields,
    fetch_columns,
    number_fields,
    text_fields,
    upsert_columns,
)
from fraudlang.store.row_scores import id_fields
from fraudlang.store.runs import Run

_ROWS_AT_ONCE = 2**17
_UPDATE = (
    "label = case when excluded.label < 0 then stored.label else excluded.label end, "
    "row_id = excluded.row_id, has_own_id = excluded.has_own_id, "
    "last_run = greatest(stored.last_run, excluded.last_run)"
)


def save_history(store: Engine, run: Run, fit: str, ledger: Ledger, ids: Ids) -> None:
    """All of it or none. A verdict replaces an earlier one, and a blank does not."""
    timed = np.flatnonzero(~np.isnan(ledger.times))
    if not len(timed):
        return
    with store.begin() as connection:
        # Runs of one model take turns, so each sees a file's history whole.
        connection.exec_driver_sql("select pg_advisory_xact_lock(hashtext(%s))", (fit,))
        for places in np.array_split(timed, len(timed) // _ROWS_AT_ONCE + 1):
            part = ledger.take(places)
            columns = {
                "fit": text_fields(pa.array([fit]))[0].as_py(),
                "moment": number_fields(part.times, "f8"),
                "row_key": number_fields(part.keys, "u8"),
                "source": text_fields(pa.array([run.source]))[0].as_py(),
                **id_fields(ids.take(places), run),
                "amount": number_fields(part.amounts, "f8"),
                "label": number_fields(part.labels, "i2"),
                "entities": byte_fields(part.entities.astype(">u8")),
                "last_run": number_fields(run.id, "i8"),
            }
            key = "fit, moment, row_key, source"
            upsert_columns(connection, "row_history", columns, key, _UPDATE)
        # A corrected row has the id and the time of the row that it replaces.
        connection.exec_driver_sql(
            """
            delete from row_history where ctid = any (array(
                select ctid from (
                    select ctid, last_run, max(last_run) over (partition by moment, row_id) latest
                    from row_history
                    where fit = %s and source = %s and has_own_id and moment between %s and %s
                ) versions where last_run < latest
            ))
            """,
            (fit, run.source, float(ledger.times[timed].min()), float(ledger.times[timed].max())),
        )


def load_history(store: Engine, fit: str, entity_count: int, start: float, end: float) -> Ledger:
    """The rows between two moments, the most recently stored first."""
    kinds = (">u8", ">f8", ">f8", ">i2", (">u8", (entity_count,)))
    query = (
        "select row_key, moment, amount, label, entities from row_history "
        "where fit = %s and moment between %s and %s order by last_run desc"
    )
    with store.begin() as connection:
        return Ledger(*fetch_columns(connection, query, (fit, float(start), float(end)), kinds))
