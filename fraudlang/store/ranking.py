"""One model's current scores, counted and ranked. Text events and table rows look alike here."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection, CursorResult, Row

from fraudlang.arrays import Integers

# As in the query review_queue, a verdict outlasts a change to the event's other columns.
_EVENTS = """
    select source, event_id as id, score, flagged, last_run, event_key as key,
        coalesce(label, case
            when lineage in (select lineage from event_versions where label is not null) then (
                select label from event_versions e
                where e.lineage = s.lineage and e.description = s.description and label is not null
                order by last_run desc limit 1
            )
        end) as label
    from event_scores s
"""
_ROWS = """
    select source, row_id as id, score, flagged, last_run, content as key, label, set_id
    from row_scores
    left join (
        select source, event_id collate "C" as row_id, content, label from current_verdicts
    ) verdict using (source, row_id, content)
"""
_ROW_EVIDENCE = """
    join lateral (
        select has_own_id, bias, fields, contributions, feature_values from scored_rows
        where (set_id, row_id, content) = (chosen.set_id, chosen.id, chosen.key) offset 0
    ) evidence on true
"""
_SCORING_RUNS = "runs where command like '%%score' and (%(source)s is null or source = %(source)s)"
_RECENT = f"""
    last_run in (
        select run_id from {_SCORING_RUNS} and model = %(model)s and started_at > (
            select max(started_at) - interval '1 day' from {_SCORING_RUNS} and model = %(model)s
                and row_count is distinct from 0
        )
    )
"""


class Counts(NamedTuple):
    scored: int
    flagged: int
    waiting: int  # flagged, and with no verdict
    unscored: int
    scored_at: datetime | None  # when the latest run began


class Histogram(NamedTuple):
    counts: Integers
    flagged: int
    total: float  # of the scores


class Stale(NamedTuple):
    """A source that other models have scored, and this one has not."""

    source: str
    path: str | None
    settings: dict[str, Any]  # of the model that scored it last


@dataclass(frozen=True)
class Ranking:
    connection: Connection
    model: str
    is_text: bool
    source: str | None

    def __post_init__(self) -> None:
        """Telling which scores are current takes a pass over them all, so it is done once."""
        self._query(
            "create temporary table scored on commit drop as "
            f"{_EVENTS if self.is_text else _ROWS} "
            "where model = %(model)s and (%(source)s is null or source = %(source)s)"
        )

    def counts(self) -> Counts:
        return Counts(
            *self._query(
                f"""
                select count(score), count(*) filter (where flagged),
                    count(*) filter (where flagged and label is null), count(*) - count(score),
                    (select max(started_at) from {_SCORING_RUNS} and model = %(model)s)
                from scored
                """
            ).one()
        )

    def highest(self, count: int, *, judged: bool) -> Sequence[Row]:
        condition = "label is not null" if judged else "label is null"
        return self._first(count, condition, "score desc, source, id, chosen.key")

    def recent_sample(self, count: int) -> Sequence[Row]:
        """From the last day of scoring. Keys are hashes, so their order is as good as random."""
        return self._first(count, _RECENT, "chosen.key")

    def recent_histogram(self, edges: Sequence[float]) -> Histogram:
        """Of the last day of scoring."""
        rows = self._query(
            "select width_bucket(score, %(edges)s::float8[]) as place, count(*) as size, "
            "count(*) filter (where flagged) as flagged, sum(score) as total "
            f"from scored where score is not null and {_RECENT} group by 1",
            edges=list(edges),
        ).all()
        counts = np.zeros(len(edges) + 1, int)
        counts[[row.place for row in rows]] = [row.size for row in rows]
        return Histogram(counts, sum(row.flagged for row in rows), sum(row.total for row in rows))

    def stale_sources(self) -> list[Stale]:
        rows = self._query(
            f"""
            select source, path, settings from (
                select distinct on (source) source, model from {_SCORING_RUNS}
                    and finished_at is not null
                    and source not in (select source from {_SCORING_RUNS} and model = %(model)s)
                order by source, run_id desc
            ) latest join sources using (source) join models using (model)
            order by source
            """
        )
        return [Stale(*row) for row in rows]

    def _first(self, count: int, condition: str, order: str) -> Sequence[Row]:
        evidence, joined = ("", "") if self.is_text else (", evidence.*", _ROW_EVIDENCE)
        return self._query(
            f"""
            select source, id, score, flagged, label, key::text{evidence} from (
                select * from scored chosen where score is not null and {condition}
                order by {order} limit %(count)s
            ) chosen {joined}
            order by {order}
            """,
            count=count,
        ).all()

    def _query(self, query: str, **values: object) -> CursorResult:
        settings = {"model": self.model, "source": self.source}
        return self.connection.exec_driver_sql(query, settings | values)
