"""The current scores of one model's versions, counted and ranked by risk."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, CursorResult, Row

from fraudlang.models.model import Model
from fraudlang.store.models import relatives_of
from fraudlang.store.records import Version, stored_records

# Each record under the version that scored it last, and once however many exports hold it.
_SCORED = """
    create temporary table scored on commit drop as
    select source, id, score, flagged, label, key, subject, model, source_id, model_id, has_own_id,
        last_run, risk
    from record_score_history
    where coalesce(source = %(source)s, true) and model in (
        select model from models where model = any(%(relatives)s::text[])
            and settings ->> 'method' is not distinct from %(method)s
    );
    analyze scored (source_id, id, subject, last_run, has_own_id);
    delete from scored s where (select min(last_run) < max(last_run) from scored)
        and exists (
            select from scored later where later.subject = s.subject and later.last_run > s.last_run
        );
    delete from scored s where (select min(last_run) < max(last_run) from scored)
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
_RUNS = "runs where command like '%%score' and coalesce(source = %(source)s, true)"


class Counts(NamedTuple):
    scored: int
    flagged: int
    waiting: int  # flagged, and with no verdict
    unscored: int
    flagged_unscored: int  # by a rule or a ban
    by_other_versions: int
    scored_at: datetime | None  # when the latest run began


class Ranking:
    def __init__(self, connection: Connection, model: Model, source: str | None) -> None:
        """Telling which scores are current takes a pass over them all, so it is done once."""
        self.connection, self.source = connection, source
        self._settings = {
            "model": model.version,
            "kind": model.kind,
            "method": model.settings().get("method"),
            "relatives": relatives_of(connection, model),
            "source": source,
        }
        self._query(_SCORED)

    def counts(self) -> Counts:
        return Counts(
            *self._query(
                f"""
                select count(score), count(*) filter (where flagged),
                    count(*) filter (where flagged and label is null), count(*) - count(score),
                    count(*) filter (where flagged and score is null),
                    count(score) filter (where model <> %(model)s),
                    (select max(started_at) from {_RUNS} and model = any(%(relatives)s::text[]))
                from scored
                """
            ).one()
        )

    def highest(self, count: int, *, judged: bool) -> Sequence[Row]:
        """Give the highest risks, the flagged first, with or without a verdict."""
        condition = "label is not null" if judged else "label is null"
        return self.first(count, f"(score is not null or flagged) and {condition}", _BY_RISK)

    def waiting_elsewhere(self) -> dict[str, int]:
        """Count, by source, what waits for review under other models of this kind alone."""
        rows = self._query(
            """
            select source, count(*) from queue q
            where coalesce(source = %(source)s, true)
                and not exists (select from scored where subject = q.subject)
                and model_id in (
                    select model_id from models where settings ->> 'kind' = %(kind)s
                    except select model_id from scored
                )
            group by 1 order by 2 desc, 1
            """
        )
        return dict(map(tuple, rows))

    def first(self, count: int, condition: str, order: str) -> Sequence[Row]:
        chosen = self._query(
            f"select source, id, key::text, model from scored where {condition} "
            f"order by {order} limit %(count)s",
            count=count,
        )
        versions = list(map(Version._make, chosen))
        return stored_records(self.connection, versions, _LONGEST_UNSCORED, evidence=True)

    def _query(self, query: str, **values: object) -> CursorResult:
        return self.connection.exec_driver_sql(query, self._settings | values)
