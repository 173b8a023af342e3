"""One model's current scores, counted and ranked. Text events and table rows look alike here."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection, CursorResult, Row

from fraudlang.arrays import Integers

_EVENTS = """
    select source, event_id as id, score, flagged, last_run, event_key as key, label
    from event_scores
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
# What waits in the review queue, and this model has not scored.
_EVENTS_ELSEWHERE = """
    select source from latest_scores s join scores indexed using (event_key, model)
    where queued_in is not null and label is null and model <> %(model)s
        and not exists (select from scores where event_key = s.event_key and model = %(model)s)
"""
_ROWS_ELSEWHERE = """
    select source from latest_row_scores r
    where flagged and model <> %(model)s
        and split_part(model, '-', 1) = split_part(%(model)s, '-', 1)
        and not exists (
            select from verdicts v
            where (v.source, v.event_id, v.content) = (r.source, r.row_id, r.content)
        )
        and not exists (
            select from row_sets s join scored_rows own using (set_id)
            where (s.source, s.model, row_id, content) = (r.source, %(model)s, r.row_id, r.content)
        )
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

    def waiting_elsewhere(self) -> dict[str, int]:
        """By source, how many were flagged by another model of this kind, and have no verdict."""
        waiting = _EVENTS_ELSEWHERE if self.is_text else _ROWS_ELSEWHERE
        rows = self._query(
            f"select source, count(*) from ({waiting}) waiting "
            "where %(source)s is null or source = %(source)s group by 1 order by 2 desc, 1"
        )
        return {row[0]: row[1] for row in rows}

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
