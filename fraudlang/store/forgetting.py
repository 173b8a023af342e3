"""Delete events and table rows, with all that was stored about them."""

from sqlalchemy import Engine

from fraudlang.store.connection import vacuum
from fraudlang.store.events import EVENT_SOURCES, source_of
from fraudlang.store.runs import check_source

_EVENTS_OR_ROWS = (
    f"{EVENT_SOURCES} union select source from row_score_history where row_id = %(id)s "
    "union select source from row_history where row_id = %(id)s"
)
_FORGET_ROWS = """
    with scored as (
        delete from scored_rows
        where set_id in (select set_id from row_sets where source = %(source)s)
            and (%(id)s is null or row_id = %(id)s)
        returning row_id
    ), remembered as (
        delete from row_history where source = %(source)s and (%(id)s is null or row_id = %(id)s)
        returning row_id collate "C"
    ), judged as (
        delete from verdicts where source = %(source)s and (%(id)s is null or event_id = %(id)s)
    )
    select count(*) from (table scored union table remembered) gone
"""


def forget_events(store: Engine, source: str | None, event_id: str | None) -> int:
    """Delete every version, its scores, and the parses that no other event shares.

    Table rows count as events, and their history goes with them.
    """
    with store.begin() as connection:
        if event_id is not None:
            source = source_of(connection, event_id, source, _EVENTS_OR_ROWS)
        else:
            check_source(connection, source or "")
        # A load that is under way could otherwise rely on a parse that is about to go.
        connection.exec_driver_sql("lock table parses, event_versions in share row exclusive mode")
        count = connection.exec_driver_sql(
            """
            with gone as (
                delete from event_versions
                where source = %(source)s and (%(id)s is null or event_id = %(id)s)
                returning event_key, lineage, text_hash
            ), unshared as (
                delete from parses where text_hash in (
                    select text_hash from gone
                    except
                    select e.text_hash from event_versions e
                    where e.text_hash in (select text_hash from gone)
                    and not exists (select from gone where gone.event_key = e.event_key)
                )
            )
            select count(distinct lineage) from gone
            """,
            {"source": source, "id": event_id},
        ).scalar_one()
        count += connection.exec_driver_sql(
            _FORGET_ROWS, {"source": source, "id": event_id}
        ).scalar_one()
        if event_id is None:
            connection.exec_driver_sql("delete from sources where source = %s", (source,))
    vacuum(store, "parses, event_versions, scores, scored_rows, row_history")
    return count
