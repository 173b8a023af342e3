"""A store of any size, for timings. Its first events are scored, and the rest copied in SQL."""

from pathlib import Path

import pandas as pd

import fraudlang
from benchmarks.everything.generated_events import write_events

SCORED, JUDGED = 10_000, 2000
# Each copy gets keys, ids, accounts and marks of its own, so every index grows as it would.
_KEY = "md5({0}::text || copy)::uuid"
_TEXT_HASH = "overlay({0}::text placing left(md5(left({0}::text, 8) || copy), 8) from 1)::uuid"
_NAME = "{0} || '-' || copy"
_CHANGES = {
    # A parse's key begins with 12 bytes of its text's hash, so both change only at the start.
    "parses": {"parse_key": _TEXT_HASH},
    "event_versions": {
        **dict.fromkeys(("event_key", "subject"), _KEY),
        **dict.fromkeys(("event_id", "account"), _NAME),
        **dict.fromkeys(("run_1", "run_2", "run_3"), "hashint4({0} # copy)"),
        "text_hash": _TEXT_HASH,
        "stored_at": "{0} - copy * interval '1 day'",
    },
    "scores": {
        **dict.fromkeys(("key", "subject"), _KEY),
        **dict.fromkeys(("record_id", "account"), _NAME),
    },
    "mark_holders": {"event_key": _KEY, "mark": "hashint8extended({0}, copy)"},
    "campaign_members": {"event_key": _KEY, "campaign": "{0} + copy * 100000"},
    "campaign_ties": {"event_key": _KEY, "other_key": _KEY},
}
_COLUMNS = (
    "select attname from pg_attribute where attrelid = %s::regclass and attnum > 0 "
    "and not attisdropped and attidentity = ''"
)


def fill(workspace: fraudlang.Workspace, data: Path, at: Path, stored: int) -> None:
    """Train `at/model`, store short events with ten to an account, and judge some."""
    if (at / "model").exists():  # from an earlier run
        return
    at.mkdir(parents=True, exist_ok=True)
    workspace.train(write_events(data, at / "past.csv", 1000), at / "model")
    events = pd.read_csv(write_events(data, at / "stored.csv", SCORED, sentences=1))
    events["author"] = events.id % (SCORED // 10)
    workspace.score(events, at / "model", source="site", account="author")
    with workspace.store.begin() as connection:
        connection.exec_driver_sql("set local work_mem = '256MB'")
        for table, changes in _CHANGES.items():
            names = connection.exec_driver_sql(_COLUMNS, (table,)).scalars().all()
            values = ", ".join(changes.get(name, "{0}").format(name) for name in names)
            connection.exec_driver_sql(
                f"insert into {table} ({', '.join(names)}) "
                f"select {values} from {table}, generate_series(2, %s) copy",
                (stored // SCORED,),
            )
    workspace.store.maintain("vacuum analyze", *_CHANGES)
    workspace.label(events[:JUDGED][["id", "label"]], source="site")
    workspace.score(events[:1], at / "model", source="site")  # which indexes the verdicts
