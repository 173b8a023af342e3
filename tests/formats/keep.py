"""Keep what this version stores, for every later one to open: python -m tests.formats.keep NAME

Run it once for each new model format or schema. Never change a folder that it has made.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import fraudlang
from tests.formats.team_work import work, work_now
from tests.listings import NEW, PAST, column, write_csv
from tests.payments import payments, people, read_scores, saved

VIEWS = (
    *("event_scores", "sentence_scores", "column_scores", "dependency_scores", "verdict_history"),
    *("row_scores", "row_reasons", "event_campaigns"),
)


def scores_now(folder, scratch):
    """What each kept model makes of the kept input."""
    found = {}
    for name, score, file in (
        ("pooled", fraudlang.score, "events.csv"),
        ("vote", fraudlang.score, "events.csv"),
        ("transactions", fraudlang.transactions.score, "payments.csv"),
        ("enron", fraudlang.enron.score, "people.csv"),
    ):
        score(folder / file, folder / name, scratch / "scores.csv", source=name)
        found[name] = read_scores(scratch / "scores.csv")["score"].astype(float).tolist()
    return found


def stored_now():
    counts = {view: fraudlang.sql(f"select count(*) from {view}")[0]["count"] for view in VIEWS}
    queries = (
        "select source, event_id, model, score, flagged, label from event_scores order by 1, 2",
        "select source, row_id, model, score, flagged from row_scores order by 1, 2",
    )
    return {"counts": counts, "scores": [fraudlang.sql(query) for query in queries]}


def keep(folder, scratch):
    folder.mkdir()
    os.environ.update(FRAUDLANG_HOME=str(scratch / "first"), FRAUDLANG_DATABASE_URL="")
    header = ("id", "text", "size", "label")
    rows = [(r["id"], r["description"], len(r["description"]), r.get("label")) for r in PAST + NEW]
    past = write_csv(scratch / "past.csv", rows[:40], header)
    write_csv(
        folder / "events.csv", [*rows[-len(NEW) :][:8], ("copy", *rows[-len(NEW)][1:])], header
    )
    fraudlang.train(past, folder / "pooled", feature="size")
    fraudlang.set_threshold(folder / "pooled", base_rate=0.2)  # a second version
    fraudlang.train(past, folder / "vote", method="vote")
    table = payments()
    saved(table[-30:], folder / "payments.csv")
    past = saved(table[:-30], scratch / "payments.csv")
    fraudlang.transactions.train(past, folder / "transactions", entity=["terminal_id"])
    fraudlang.enron.train(saved(people(), scratch / "people.csv"), folder / "enron")
    saved(people(10, seed=1).assign(name=list("ABCDEFGHIJ")), folder / "people.csv")

    os.environ["FRAUDLANG_HOME"] = str(scratch / "second")
    scores = scores_now(folder, scratch)
    fraudlang.link(folder / "events.csv", source="pooled")
    verdicts = write_csv(scratch / "verdicts.csv", [("copy", "fraud")], ("id", "label"))
    fraudlang.label(verdicts, source="pooled")
    with fraudlang.Workspace() as workspace:
        secret = work(workspace, folder)
        team = {"secret": secret, "work": work_now(workspace, folder, secret)}
    (schema,) = column("table alembic_version")
    fraudlang.back_up(dump := folder / f"schema-{schema}.dump")
    dump.chmod(0o644)
    expected = {"scores": scores, "stored": stored_now(), **team}
    (folder / "expected.json").write_text(json.dumps(expected))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as place:
        # Made elsewhere, or `forget` on the restored store would reach the kept models.
        keep(made := Path(place, "kept"), Path(place))
        made.copy(Path(__file__).parent / sys.argv[1])
