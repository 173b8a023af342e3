"""Move packed table rows to `scores`, when they come to need a row of their own."""

from collections.abc import Sequence

from sqlalchemy import Connection

from fraudlang.store.copying import integer_array

_UNPACK = """
    select take_from_pack(pack_id, array_agg(record_id), true) from packed_scores
    where pack_id = any(%(packs)s::bigint[]) and record_id = any(%(ids)s::text[])
        and (%(contents)s is null or content = any(%(contents)s::bigint[]))
    group by pack_id order by pack_id
"""
# A few ids are each looked for in the packs' ranges. For more, reading the packs is quicker.
_IN_RANGE = """
    select pack_id from score_packs
    where source_id = %(source)s and last_id >= %(first)s and first_id <= %(last)s
        and (%(are_many)s or exists (
            select from unnest(%(ids)s::text[]) id
            where id between first_id and last_id and id = any(ids)
        ))
"""
_FEW_IDS = 200
_WITH_PACKS = """
    select source, source_id from sources o
    where exists (select from score_packs where source_id = o.source_id offset 0)
"""
_ABOVE_THRESHOLD = """
    select source_id, array_agg(record_id), array_agg(content)
    from packed_scores p join models using (model_id)
    where model_id = any(%s::integer[]) and score > threshold group by source_id
"""


def unpack_rows(
    connection: Connection,
    source_id: int,
    ids: Sequence[str],
    contents: Sequence[int] | None = None,
    packs: Sequence[int] | None = None,
) -> None:
    """Move the packed rows that have these ids to `scores`.

    `contents` narrows them to certain versions, and `packs` says where they are, if that is known.
    """
    if not ids:
        return
    values = {"source": source_id, "ids": list(ids), "first": min(ids), "last": max(ids)}
    values["are_many"] = len(ids) > _FEW_IDS
    if packs is None:
        packs = connection.exec_driver_sql(_IN_RANGE, values).scalars().all()
    if packs:
        values |= {"packs": integer_array(packs), "contents": contents and integer_array(contents)}
        connection.exec_driver_sql(_UNPACK, values)


def unpack_named(connection: Connection, sources: Sequence[str | None], ids: Sequence[str]) -> None:
    """Unpack the rows with these ids, each in its source or, where that is None, in any."""
    for source, source_id in connection.exec_driver_sql(_WITH_PACKS).all():
        own = [id for named, id in zip(sources, ids, strict=True) if named in (None, source)]
        unpack_rows(connection, source_id, own)


def unpack_flagged(connection: Connection, model_ids: Sequence[int]) -> None:
    """Unpack the rows that these models' thresholds now flag."""
    for found in connection.exec_driver_sql(_ABOVE_THRESHOLD, (model_ids,)).all():
        unpack_rows(connection, *found)
