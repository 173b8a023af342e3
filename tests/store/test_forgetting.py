import pytest

import fraudlang
from tests.corpora import messages
from tests.listings import HONEST, SCAM, column, run, write_csv
from tests.payments import payments


@pytest.fixture
def two_sources(store, model, tmp_path):
    fraudlang.score(write_csv(tmp_path / "a.csv", [(1, "An earlier draft.")]), model)
    fraudlang.score(write_csv(tmp_path / "a.csv", [(1, SCAM), (2, HONEST)]), model)
    fraudlang.score(write_csv(tmp_path / "b.csv", [(1, HONEST)]), model)


def test_an_event_goes_with_all_its_versions(two_sources):
    assert "Forgot 1 record." in run("db", "forget", "--source", "a.csv", "--id", 1).stderr
    assert column("select text from parses") == [HONEST]
    assert column("select count(*) from scores") == [2]


def test_a_source_goes_but_a_shared_parse_stays(two_sources):
    assert fraudlang.forget("a.csv") == 2
    assert column("select source from runs") == ["b.csv"]
    assert column("select sentence from sentence_scores") == [HONEST]
    fraudlang.forget("b.csv")
    assert column("select count(*) from parses") == [0]


@pytest.mark.parametrize(
    ("source", "id", "message"),
    [(None, "1", "several sources"), ("c", None, "'a.csv', 'b.csv'"), (None, None, "Say what")],
)
def test_nothing_is_deleted_on_a_guess(two_sources, source, id, message):
    with pytest.raises(fraudlang.FraudlangError, match=message):
        fraudlang.forget(source, id)
    assert column("select count(*) from scores") == [4]


def test_every_id_that_is_given_goes(two_sources):
    assert "Forgot 2" in run("db", "forget", "--source", "a.csv", "--id", 1, "--id", 2).stderr
    assert column("select source from score_history") == ["b.csv"]
    with pytest.raises(fraudlang.FraudlangError, match="'9'"):
        fraudlang.forget(id=["1", "9"])
    assert fraudlang.forget(["a.csv", "b.csv"]) == 1


def test_deleting_through_the_view_takes_every_version(two_sources):
    fraudlang.label([{"source": "a.csv", "id": 1, "label": "fraud"}])
    fraudlang.sql("delete from events where source = 'a.csv' and event_id = '1'", write=True)
    assert column("select text from parses") == [HONEST]
    assert column("select count(*) from scores") == column("select count(*) from event_versions")
    assert column("select count(*) from verdicts") == [0]


def test_nothing_readable_is_left(workspace, tmp_path):
    texts, fraud = messages(60)
    rows = [
        {
            "id": f"quokka-{n}",
            "text": f"{text} Quokka! Mail quokka{n % 9}@example.com",
            "label": own,
        }
        for n, (text, own) in enumerate(zip(texts, fraud.tolist(), strict=True))
    ]
    workspace.score(rows, workspace.train(rows, tmp_path / "m", source="s"), source="s")
    workspace.link(rows, source="s")
    workspace.label([row | {"note": "a quokka"} for row in rows])
    table = payments().assign(id=lambda t: "quokka" + t.id, channel=lambda t: "quokka" + t.channel)
    cards = workspace.train(
        table, tmp_path / "c", kind="transactions", entity="terminal_id", source="s"
    )
    workspace.score(table, cards, source="s", account="channel")
    tables = column("select tablename from pg_tables where schemaname = 'fraudlang'")
    workspace.sql(f"analyze {', '.join(tables)}", write=True)
    # Under logical replication, a table with no key could not be deleted from.
    keyed = column("select conrelid::regclass::text from pg_constraint where contype = 'p'")
    assert set(tables) <= set(keyed)

    def holders():
        query = "select count(*) from {} t where t::text ~* 'quokka|71756f6b6b61'"
        return [name for name in (*tables, "pg_stats") if column(query.format(name)) != [0]]

    assert {"parses", "scores", "verdicts", "row_batches", "campaign_ties"} <= set(holders())
    workspace.forget("s")
    assert holders() == []
