"""The current scores of one model's versions, counted and ranked by risk."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, CursorResult, Row

from fraudlang.models.model import Model
from fraudlang.store.latest_scores import latest_scores
from fraudlang.store.models import relatives_of
from fraudlang.store.records import Version, stored_records

_VERSIONS = """
    select model_id from models where model = any(%(relatives)s::text[])
        and settings ->> 'method' is not distinct from %(method)s
"""
_COLUMNS = """
    source, id, score, flagged, label, key, subject, model, source_id, model_id, has_own_id,
    last_run, risk
"""
_ALL = f"""
    select {_COLUMNS}, false as is_packed from record_score_history where model_id in ({_VERSIONS})
    union all
    select {_COLUMNS}, true from packed_score_history where model_id in ({_VERSIONS})
"""
_LATEST = f"""
    select own.* from ({_VERSIONS}) m, lateral ({latest_scores("m.model_id", _COLUMNS)}) own
    order by last_run desc limit %(latest)s
"""
_LATEST_RISKS = f"""
    select risk from models m, lateral ({latest_scores("m.model_id", "id, last_run, risk")}) own
    where model = %(model)s and risk is not null
"""
_BEYOND_LATEST = f"""
    select (
        select count(*) from (
            select from scores where model_id = any(array({_VERSIONS})) limit %(latest)s + 1
        ) unpacked
    ) + (select coalesce(sum(row_count), 0) from score_packs where model_id in ({_VERSIONS}))
        > %(latest)s
"""
_SCORED = """
    set local work_mem = '128MB';
    create temporary table scored on commit drop as
    select * from ({scores}) own where %(source)s::text is null or source = %(source)s;
    analyze scored (source_id, id, subject, last_run, has_own_id, model, score)
"""
# Sorting hashes shows that none recurs in a third of the time that a join takes to find none.
_RECURS = """
    (select min(last_run) < max(last_run) from scored) and exists (
        select from (select {} as hash from scored order by 1) sorted
        group by hash having count(*) > 1 offset 0
    )
"""
# Each record under the version that scored it last, and once however many exports hold it.
_DROP_REPLACED = f"""
    delete from scored s where {_RECURS.format("uuid_hash_extended(subject, 0)")}
        and exists (
            select from scored later where later.subject = s.subject and later.last_run > s.last_run
        );
    delete from scored s where {_RECURS.format("hashtextextended(id, source_id)")}
        and has_own_id and exists (
            select from scored later where (later.source_id, later.id) = (s.source_id, s.id)
                and later.last_run > s.last_run and later.has_own_id
        )
        and not (flagged and exists (
            select from waiting w
            where (w.subject, w.key, w.model_id) = (s.subject, s.key, s.model_id) offset 0
        ))
"""
# As in the SQL queue, a record that is flagged without a score comes first.
_BY_RISK = "flagged desc, risk desc, score desc, source, id, key"
_LONGEST_UNSCORED = 5000  # characters


class Counts(NamedTuple):
    scored: int
    flagged: int
    waiting: int  # flagged, and with no verdict
    unscored: int
    flagged_unscored: int  # by a rule or a ban
    by_other_versions: int
    scored_at: datetime | None  # when the latest run began


def latest_above(
    connection: Connection, version: str, thresholds: Sequence[float | None], latest: int
) -> Sequence[int]:
    """Count a version's latest scores, and then those whose risk is above each threshold."""
    risks = connection.exec_driver_sql(_LATEST_RISKS, {"model": version, "latest": latest})
    found = np.array(risks.scalars().all())
    return [len(found), *(0 if own is None else int((found > own).sum()) for own in thresholds)]


class Ranking:
    def __init__(
        self, connection: Connection, model: Model, source: str | None, latest: int | None = None
    ) -> None:
        """Telling which scores are current takes a pass over them, so it is done once.

        With `latest`, only so many of the latest scores are read, however large the store.
        """
        self.connection, self.source, self.latest = connection, source, latest
        self.is_text = model.kind == "text"
        self._settings = {
            "model": model.version,
            "kind": model.kind,
            "method": model.settings().get("method"),
            "relatives": relatives_of(connection, model),
            "source": source,
            "latest": latest,
        }
        self._query(_SCORED.format(scores=_LATEST if latest else _ALL))
        self._query(_DROP_REPLACED)
        self._counts = self._count()

    def is_partial(self) -> bool:
        """Whether there are more scores than the `latest` that were read."""
        return bool(self.latest and self._query(_BEYOND_LATEST).scalar())

    def counts(self) -> Counts:
        return self._counts

    def _count(self) -> Counts:
        return Counts(
            *self._query(
                """
                select count(score), count(*) filter (where flagged),
                    count(*) filter (where flagged and label is null), count(*) - count(score),
                    count(*) filter (where flagged and score is null),
                    count(score) filter (where model <> %(model)s),
                    (select started_at from runs where run_id = (select max(last_run) from scored))
                from scored
                """
            ).one()
        )

    def highest(self, count: int, *, judged: bool) -> Sequence[Row]:
        """Give the highest risks, the flagged first, with or without a verdict."""
        condition = "label is not null" if judged else "label is null"
        return self.first(
            count, f"scored where (score is not null or flagged) and {condition}", _BY_RISK
        )

    def unscored(self, count: int) -> Sequence[Row]:
        """Name records that have no score, each with the reason. The latest run's come first."""
        return self._query(
            """
            select source, id, key::text, (
                select status from scores
                where (source_id, record_id, key, model_id) = (s.source_id, s.id, s.key, s.model_id)
            )
            from (
                select * from scored where score is null
                order by last_run desc, source, length(id), id limit %(count)s
            ) s
            """,
            count=count,
        ).all()

    def waiting_elsewhere(self) -> dict[str, int]:
        """Count what waits under other models of this kind alone, in each source of this one."""
        rows = self._query(
            """
            with own as (select distinct source_id, model_id from scored)
            select source, count(*) from queue q
            where source_id = any(array(select source_id from own))
                and model_id = any(array(
                    select model_id from models where settings ->> 'kind' = %(kind)s
                    except select model_id from own
                ))
                and not exists (select from scored where subject = q.subject)
            group by 1 order by 2 desc, 1
            """
        )
        return dict(map(tuple, rows))

    def first(self, count: int, scores: str, order: str) -> Sequence[Row]:
        """Fetch, with their evidence, the first of `scores`: a table and any `where` clause."""
        chosen = self._query(
            f"select source, id, key::text, model from (select source, id, key, model "
            f"from {scores} order by {order} limit %(count)s) chosen",
            count=count,
        )
        versions = list(map(Version._make, chosen))
        return stored_records(self.connection, versions, _LONGEST_UNSCORED, evidence=True)

    def _query(self, query: str, **values: object) -> CursorResult:
        return self.connection.exec_driver_sql(query, self._settings | values)
