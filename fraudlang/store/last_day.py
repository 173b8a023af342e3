"""The live version's scores of the last 24 hours, by the records' own times."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Row

from fraudlang.arrays import Integers
from fraudlang.store.ranking import Ranking
from fraudlang.store.record_times import TIME_OF_SUBJECT, latest_time

# Few events arrive twice, and the index finds those without grouping all the others.
_EVENT_TIMES = f"""
    join (
        select event_key as key, coalesce(repeated.time, as_time(moment), stored_at) as time
        from event_versions left join (
            select subject, time from (
                select subject from (select subject from event_versions order by 1) by_index
                group by 1 having count(*) > 1
            ) subjects, lateral (
                select {TIME_OF_SUBJECT} as time from event_versions
                where subject = subjects.subject
            ) own
        ) repeated using (subject)
    ) times using (key)
"""
_ROW_TIMES = f"""
    join (
        select subject, {TIME_OF_SUBJECT} as time from (
            select subject, moment, scored_at as stored_at from scores where not is_text
            union all
            select subject, moment, scored_at from packed_scores
        ) arrivals group by subject
    ) times using (subject)
"""
# For a few scores of a large store. No index leads to a table row's copies in other sources.
_OWN_TIMES = f"""
    left join (
        select source_id, key, min(moment) as moment, min(scored_at) as scored_at
        from (
            select source_id, min(id) as least_id, max(id) as greatest_id from scored
            where is_packed group by source_id
        ) span join packed_scores using (source_id)
        where last_id >= least_id and first_id <= greatest_id group by source_id, key
    ) packed using (source_id, key)
    cross join lateral (
        select {TIME_OF_SUBJECT} as time from (
            select moment, stored_at from event_versions where subject = s.subject
            union all
            select moment, scored_at from scores
            where (source_id, record_id, key) = (s.source_id, s.id, s.key) and not is_text
            union all
            select packed.moment, packed.scored_at where is_packed
        ) arrivals
    ) times
"""
_TIMED = """
    create temporary table timed on commit drop as
    -- By the score alone, as the flags of the held-out rows are.
    select time, source, id, key, model, score,
        score > (select threshold from models where model = %(model)s) as flagged
    from scored s {times}
    where model = %(model)s and score is not null
"""


class Histogram(NamedTuple):
    counts: Integers
    flagged: int
    total: float  # of the scores


class LastDay:
    def __init__(self, ranking: Ranking, version: str) -> None:
        self._ranking, self._run = ranking, ranking.connection.exec_driver_sql
        times = _OWN_TIMES if ranking.latest else _EVENT_TIMES if ranking.is_text else _ROW_TIMES
        self._run(_TIMED.format(times=times), {"model": version})
        self._end = latest_time(ranking.connection, "timed")
        self._start = self._end and self._end - timedelta(days=1)
        self._last_day = f"timed where time > '{self._start or 'infinity'}'"

    def period(self) -> dict[str, Any] | None:
        """Give its start, its end, and each source with its count of records, the largest first."""
        if not (self._start and self._end):
            return None
        rows = self._run(
            f"select source, count(*) from {self._last_day} group by 1 order by 2 desc, 1"
        )
        sources = list(map(tuple, rows))
        return {"start": self._start.isoformat(), "end": self._end.isoformat(), "sources": sources}

    def sample(self, count: int) -> Sequence[Row]:
        """Draw scores with their evidence. Keys are hashes, so their order is as good as random."""
        return self._ranking.first(count, self._last_day, "key")

    def histogram(self, edges: Sequence[float]) -> Histogram:
        rows = self._run(
            "select width_bucket(score, %(edges)s::float8[]) as place, count(*) as size, "
            "count(*) filter (where flagged) as flagged, "
            # Summed as whole numbers, so that the order of the rows changes no digit.
            "sum((score * 2 ^ 62)::bigint)::float8 / 2 ^ 62 as total "
            f"from {self._last_day} group by 1",
            {"edges": list(edges)},
        ).all()
        counts = np.zeros(len(edges) + 1, int)
        counts[[row.place for row in rows]] = [row.size for row in rows]
        return Histogram(counts, sum(row.flagged for row in rows), sum(row.total for row in rows))
