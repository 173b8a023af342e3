"""The shipped queries take shortcuts on a large store. They give what the plain views give."""

import random
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from fraudlang.records import Event
from fraudlang.store import event_saving
from fraudlang.store.queries import shipped_queries
from fraudlang.store.runs import begin_run
from tests.listings import HONEST, SCAM, write_csv

TEXTS = (SCAM, HONEST, f"{SCAM} Mail me@example.com", f"{HONEST} Mail me@example.com", "<p></p>")
PLAIN = {
    "select source, events, labelled_fraud, labelled_legitimate from ({sources}) s order by 1": """
        select source, count(*), count(*) filter (where label), count(*) filter (where not label)
        from events group by 1 order by 1
    """,
    "{flag_rate_by_day}": """
        select scored_at::date, model, count(*), count(score), count(*) filter (where flagged),
            avg(flagged::integer)::float
        from event_scores group by 1, 2 order by 1 desc, 2
    """,
    "select campaign, events, confirmed_fraud, confirmed_fine, sources, example_id "
    "from ({campaigns}) c": """
        select campaign, count(*), count(*) filter (where label), count(*) filter (where not label),
            count(distinct source), min(event_id)
        from event_campaigns group by 1 having count(*) > 1 order by 3 desc, 2 desc, 1
    """,
    "select distinct source, event_id from ({tied_to_fraud}) t order by 1, 2": """
        select distinct source, event_id from events where label is null and event_key in (
            select event_key from linked_events where other_label
            union select event_key from event_campaigns
            where campaign in (select campaign from event_campaigns where label)
        )
        order by 1, 2
    """,
}
RANKED = """
    select * from accounts
    order by risk desc nulls last, confirmed_fraud desc, ties desc, flagged desc, account
"""


def test_days_of_edits_and_verdicts(workspace, model, vote_model, tmp_path):
    def values(query):
        return [tuple(row.values()) for row in workspace.sql(query)]

    chance = random.Random(0)
    queries = {name: text.strip().rstrip(";") for name, text in shipped_queries().items()}
    for day in range(4):
        ids = [*chance.sample(range(30), 20), 0, 0, ""]
        rows = [(id, chance.choice(TEXTS), f"seller {chance.randrange(25)}") for id in ids]
        file = write_csv(tmp_path / f"{day}.csv", rows, ("id", "text", "seller"))
        source = None if day == 2 else "site"
        workspace.score(file, vote_model if day == 1 else model, source=source, account="seller")
        verdicts = [{"id": id, "label": chance.random() < 0.5} for id in ids[:3] if id]
        workspace.label(verdicts, source=source or file.name)
        for shipped, plain in PLAIN.items():
            assert values(shipped.format(**queries)) == values(plain), shipped
        ranked = workspace.sql(RANKED)
        for limit in (1, 5, 12, 100):
            assert workspace.accounts(limit) == ranked[:limit]
    assert values("table replaced_events") and all(values(plain) for plain in PLAIN.values())


def test_two_loads_at_once_leave_one_current_version(workspace, monkeypatch):
    both_have_looked, look = Barrier(2), event_saving._siblings

    def look_and_wait(*arguments):
        found = look(*arguments)
        both_have_looked.wait(30)
        return found

    def load(run, text):
        with run.loading() as connection:
            events = [Event("7", True, text, {})]
            event_saving.save_events(connection, run, events, [""], "builtin-1", None)

    monkeypatch.setattr(event_saving, "_siblings", look_and_wait)
    runs = [begin_run(workspace.store, "score", None, "site") for _ in range(2)]
    with ThreadPoolExecutor() as pool:
        list(pool.map(load, runs, ("earlier", "later")))
    assert workspace.sql("select description from events") == [{"description": "later"}]
    assert workspace.sql("table event_counts") == [{"source": "site", "events": 1}]
