import json
import logging

import pandas as pd
import pyarrow as pa
import pytest

import fraudlang
from fraudlang.io.reading.durations import read_duration
from fraudlang.store.choosing import ACCOUNT
from fraudlang.store.row_batches import _save, load_batches
from tests.corpora import messages
from tests.faults.traces import relations_with
from tests.listings import HONEST, SCAM, column, parsed_texts, run, write_csv
from tests.payments import payments

COLUMNS = ("id", "text", "seller")
FORGOTTEN = "a record that was since forgotten"


def write(query):
    fraudlang.sql(query, write=True)


def holders(pattern):
    """The tables that hold a word, as text or as bytes, once Postgres has sampled them."""
    tables = column("select tablename from pg_tables where schemaname = 'fraudlang'")
    write(f"analyze {', '.join(tables)}")
    query = f"select count(*) from {{}} t where t::text ~* '{pattern}|{pattern.encode().hex()}'"
    return [name for name in (*tables, "pg_stats") if column(query.format(name)) != [0]]


def texts():
    return sorted(column("select description from event_versions"))


def packed(workspace, source):
    with workspace.store.begin() as connection:
        batches = [own.rows.to_pandas() for own in load_batches(connection, [source])]
    return pd.concat(batches) if batches else pd.DataFrame()


@pytest.fixture(autouse=True)
def no_leftovers(store, caplog):
    """These tables outlast their sources."""
    caplog.set_level(logging.INFO, "fraudlang")
    tables = ("rules", "receipts", "contact_notes", "verdicts", "unindexed")
    empty = "; ".join(f"delete from {table}" for table in tables)
    write(empty)
    yield
    write(empty)


@pytest.fixture
def score_file(workspace, model, tmp_path):
    def score(name, rows, header=COLUMNS, **options):
        options.setdefault("account", "seller")
        workspace.score(write_csv(tmp_path / name, rows, header), model, **options)

    return score


@pytest.fixture
def two_sources(store, model, tmp_path):
    fraudlang.score(write_csv(tmp_path / "a.csv", [(1, "An earlier draft.")]), model)
    fraudlang.score(write_csv(tmp_path / "a.csv", [(1, SCAM), (2, HONEST)]), model)
    fraudlang.score(write_csv(tmp_path / "b.csv", [(1, HONEST)]), model)


def test_an_event_goes_with_all_its_versions(two_sources):
    assert "Forgot 1 record." in run("db", "forget", "--source", "a.csv", "--id", 1).stderr
    assert parsed_texts() == [HONEST]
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
    assert parsed_texts() == [HONEST]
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
    # Under logical replication, a table with no key could not be deleted from.
    keyed = column("select conrelid::regclass::text from pg_constraint where contype = 'p'")
    assert set(tables) <= set(keyed)

    held = set(holders("quokka"))
    assert {"event_versions", "scores", "verdicts", "row_batches", "campaign_ties"} <= held
    workspace.forget("s")
    assert holders("quokka") == []


def test_an_account_goes_from_everywhere(workspace, score_file):
    wombat = f"{SCAM} Ask for the wombat."
    score_file("a.csv", [(1, wombat, "quokka"), (2, HONEST, "ada")])
    score_file("b.csv", [(1, wombat, "quokka")], account=None)
    score_file("c.csv", [(1, f"{wombat} Today.", "quokka")], account=None)
    score_file("d.csv", [(7, "A first wombat.", "")], source="site")
    score_file("d.csv", [(7, "Quite another text.", "quokka")], source="site")
    workspace.label([{"source": "a.csv", "id": 1, "label": "fraud", "note": "wombat"}])
    write("""
        insert into verdicts (account, subject, label, origin)
        values ('quokka', gen_random_uuid(), true, 'x'), ('ada', gen_random_uuid(), false, 'x');
        insert into rules (name, action, conditions) values
            ('both', 'block', '{"account": ["bob", "quokka"]}'),
            ('one', 'block', '{"account": ["quokka"], "phrase": ["fee"]}'),
            ('other', 'block', '{"account": [], "phrase": ["fee"]}')
    """)
    before = holders("quokka"), texts(), column("select conditions from rules order by name")
    planned = run("db", "forget", "--account", "quokka", "--dry-run").stderr
    assert "Would forget 4 records." in planned and "1 in 'site'" in planned
    assert "1 verdict" in planned and "and the rule 'one'" in planned
    assert before == (
        holders("quokka"),
        texts(),
        column("select conditions from rules order by name"),
    )
    assert column("select count(*) from receipts") == [0]

    said = run("db", "forget", "--account", "quokka").stderr
    assert said.splitlines()[1:-1] == planned.splitlines()[1:-1]
    assert "chosen by --account" in said and "quokka" not in said
    assert holders("quokka") == holders("wombat") == []
    assert texts() == [HONEST] and column("select account from verdicts") == ["ada"]
    assert column("select conditions -> 'account' from rules order by name") == [["bob"], []]
    receipts = workspace.sql("select chosen_by, records, models from receipts")
    assert receipts == [{"chosen_by": ["account"], "records": 4, "models": []}]


@pytest.mark.parametrize("header", [COLUMNS, ("other", "text", "seller")])
def test_a_recycled_id_or_row_number_stays(workspace, score_file, header):
    score_file("a.csv", [(1, SCAM, "quokka")], header)
    score_file("a.csv", [(1, HONEST, "")], header)
    score_file("b.csv", [(1, SCAM, "ada")], header)
    assert workspace.forget(account="quokka") == 1
    assert texts() == [HONEST, SCAM] and column("select count(*) from scores") == [2]


def test_a_contact_is_found_by_marks_or_else_by_text(workspace, score_file):
    rows = [(1, "Write to quokka (at) example.com now.", ""), (2, "Mail quokka@example.com.", "")]
    score_file("a.csv", [*rows, (3, SCAM, ""), (4, HONEST, "")], source="site")
    score_file("a.csv", [(1, "Sold, so write no more.", "")], source="site")
    score_file("b.csv", [(1, HONEST, "")])
    write("""
        update event_versions set is_filed = event_id = '3', contacts = case event_id
            when '2' then 'an earlier form' when '3' then E'site x.org\\nemail quokka@example.com'
        end;
        insert into contact_notes values (1, 'email quokka@example.com', true), (2, 'ip 1', true);
        insert into rules values ('r', 'block', '{"contact": ["email quokka@example.com"]}')
    """)
    assert workspace.forget(contact="Quokka@Example.com") == 3
    assert texts() == [HONEST, HONEST] and holders("quokka") == []
    assert column("select mark from contact_notes") == [2] and not column("select 1 from rules")


def test_an_account_is_found_in_a_file_that_was_scored_without(workspace, score_file):
    header = ("id", "text", "Seller", "user")
    score_file("a.csv", [(1, SCAM, "81", "5"), (2, HONEST, "5", "81")], header, account=None)
    score_file("b.csv", [(3, "A lamp.", "81")], ("id", "text", "shop"), account=None)
    score_file("c.csv", [(4, "A desk.", "7")], ("id", "text", "shop"), account="shop")
    assert workspace.forget(account="81") == 2
    assert texts() == ["A desk.", HONEST]


def test_an_address_is_found_among_the_headers_of_a_raw_mail(workspace, score_file):
    mail = "From: ada@example.com\nTo: bob@example.com,\n {}\nSubject: Hi\nDate: 1 May 2024\n\nHi."
    score_file("a.csv", [(n, mail.format(f"{n}@example.com"), "") for n in ("quokka", "cy")])
    assert workspace.forget(contact="quokka@example.com") == 1
    assert holders("quokka") == [] and len(texts()) == 1


def test_a_page_does_not_take_its_site(workspace, score_file):
    score_file("a.csv", [(n, f"See https://shop.example.org/p{n} now.", "") for n in (1, 2, 3)])
    assert workspace.forget(contact="shop.example.org/p1") == 1
    assert workspace.forget(contact="shop.example.org") == 2


def test_age_goes_by_the_latest_version(workspace, score_file):
    header, today = (*COLUMNS, "posted"), str(pd.Timestamp.now().date())
    rows = [(1, "Old.", "", "2020-01-13"), (2, "Renewed.", "", "2020-01-13")]
    rows += [(3, "Undated.", "", ""), (4, "New.", "", today), (5, "Redated.", "", today)]
    score_file("a.csv", rows, header, time="posted", source="s")
    write("update event_versions set stored_at = now() - interval '200 days'")
    rows = [(2, "Again.", "", today), (5, "Older.", "", "2020-01-13"), (6, "Just in.", "", "")]
    score_file("a.csv", rows, header, time="posted", source="s")
    assert workspace.forget(older_than="180d") == 3
    assert texts() == ["Again.", "Just in.", "New.", "Renewed."]


def test_options_narrow_each_other(workspace, score_file, caplog):
    mail = "Write to jo@example.com."
    score_file("a.csv", [(1, mail, "x"), (2, SCAM, "x"), (3, mail, "y"), (4, mail, "z")])
    score_file("b.csv", [(5, HONEST, "x")])
    write("""insert into rules values ('r', 'block', '{"account": ["x"]}')""")
    assert workspace.forget(account="x", older_than="1d") == workspace.forget(account="w") == 0
    assert "Nothing that is stored matches" in caplog.text and not column("select 1 from receipts")
    assert workspace.forget(id=[1, 3], account="y", dry_run=True) == 1
    assert workspace.forget(account=["x", "y"], contact="jo@example.com") == 2
    assert workspace.forget("a.csv", account="x") == 1
    assert column("select event_id from events order by 1") == ["4", "5"]
    assert column("select name from rules") == ["r"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"account": []}, "account= got an empty list"),
        ({"contact": "hello"}, "no contact"),
        *(({"older_than": age}, "older_than= takes") for age in ("", 180, "6M", "-1d")),
    ],
)
def test_a_bad_option_never_widens_the_choice(two_sources, options, message):
    with pytest.raises(fraudlang.FraudlangError, match=message):
        fraudlang.forget("a.csv", **options)


def test_durations():
    assert [read_duration(text, "--x") for text in ("30m", "1.5h", "2d")] == [1800, 5400, 172_800]


def test_a_failure_deletes_nothing(workspace, score_file, monkeypatch):
    score_file("a.csv", [(1, SCAM, "x")])
    monkeypatch.setattr("fraudlang.store.forgetting._PACKED", "select 1 / 0")
    with pytest.raises(fraudlang.FraudlangError, match="division by zero"):
        workspace.forget(account="x")
    assert texts() == [SCAM]


def test_the_receipt_names_the_versions_that_learned_from_a_record(workspace, tmp_path):
    written, fraud = messages(64)
    rows = [
        {"id": n, "text": text, "label": label}
        for n, (text, label) in enumerate(zip(written, fraud.tolist(), strict=True))
    ]
    first = workspace.train(rows[:60], tmp_path / "m", source="s")
    workspace.score(rows[60:], first, source="s")
    workspace.label(rows[60:61], source="s")
    second = workspace.train(None, tmp_path / "n", from_store=True, source="s")
    workspace.score(rows[60:], second, source="s")
    workspace.label(rows[61:62], source="s")
    for id in (0, 60, 61, 62, None):
        workspace.forget("s", id)
    both = [first.version, second.version]
    named = column("select models from receipts order by receipt_id")
    assert named == [both, [second.version], [], [], both]


class TestTableRows:
    PAST, LATER = payments()[:1200], payments()[1200:].drop(columns="is_fraud")

    @pytest.fixture
    def cards(self, workspace, tmp_path):
        return workspace.train(
            self.PAST, tmp_path / "c", kind="transactions", entity="terminal_id", source="past"
        )

    @pytest.mark.parametrize("dropped", [[], ["id"]])
    def test_a_row_goes_with_its_history_and_cells(self, workspace, cards, tmp_path, dropped):
        """The second file has the ids, row numbers and times of the first."""
        rows = self.LATER[:5].drop(columns=dropped).assign(owner=["quokka", *"abcd"])
        for own in (rows, rows.assign(owner="e", amount=rows.amount + 1)):
            own.to_csv(tmp_path / "day.csv", index=False)
            workspace.score(tmp_path / "day.csv", cards, account="owner")
        history = column("select amount from row_history")
        assert workspace.forget(account="quokka") == 1
        assert holders("quokka") == [] and column("select count(*) from scores") == [9]
        left = sorted(amount for amount in history if amount != rows.amount.iloc[0])
        assert sorted(column("select amount from row_history")) == left
        amounts = sorted(packed(workspace, "day.csv").amount)
        assert len(amounts) == 9 and rows.amount.iloc[0] not in amounts

        write("update scores set contacts = '{email jo@example.com}' where account = 'a'")
        assert workspace.forget(contact="jo@example.com") == 1
        assert len(packed(workspace, "day.csv")) == 8

    @pytest.mark.parametrize("dropped", [[], ["id"]])
    def test_a_contact_goes_from_training_rows(self, workspace, tmp_path, caplog, dropped):
        emails = ["Quokka@Example.com", *(f"user{n}@example.com" for n in range(9))]
        past = self.PAST.drop(columns=dropped).assign(email=emails * 120)
        cards = workspace.train(past, tmp_path / "c", kind="transactions", source="past")
        workspace.score(past[:10].assign(amount=999), cards, source="later")
        others = "select * from row_reasons where value not like 'quokka%' order by 1, 2, 3, 4, 5"
        evidence = sorted(map(str, workspace.sql(others)))
        assert "model_features" in holders("quokka")

        assert workspace.forget("later", contact="quokka@example.com", dry_run=True) == 1
        assert workspace.forget(contact="quokka (at) example.com") == 121
        assert column("select models from receipts") == [[cards.version]]
        assert holders("quokka") == [] and "Warning: the training rows" not in caplog.text
        assert set(packed(workspace, "past").email) == set(emails[1:])
        left = set(map(str, workspace.sql(others)))
        assert left < set(evidence) and any("user8@example.com" in row for row in left)

    def test_a_contact_as_the_account_or_in_a_column_left_out(self, workspace, tmp_path, caplog):
        phones = "+44 7700 90" + self.PAST.id.str[1:]
        past = self.PAST.assign(email=self.PAST.id + "@example.com", phone=phones)
        workspace.train(past, tmp_path / "c", kind="transactions", account="email", source="past")
        assert workspace.forget(contact="00007@example.com") == 1
        assert workspace.forget(contact="07700 900123") == 1
        assert "not searched" not in caplog.text and not relations_with(workspace, "7700 900123")

        with workspace.store.begin() as connection:  # as an earlier fraudlang kept them
            (batch,) = load_batches(connection, ["past"])
            rows = batch.rows.drop_columns(" contact phone")
            _save(connection, "past", int(batch.digests[0]), int(batch.run_ids[0]), rows)
        assert workspace.forget(contact="07700 900124") == 0
        assert "'past' were kept without the text of the column 'phone'" in caplog.text

    def test_rows_that_were_only_trained_on(self, workspace, cards):
        with workspace.store.begin() as connection:
            (batch,) = load_batches(connection, ["past"])
            rows = batch.rows
            if ACCOUNT in rows.column_names:
                rows = rows.drop_columns(ACCOUNT)
            rows = rows.append_column(ACCOUNT, pa.array(["quokka"] * 3 + [None] * 1197))
            _save(connection, "past", int(batch.digests[0]), int(batch.run_ids[0]), rows)
        assert workspace.forget(account="quokka") == 3
        assert packed(workspace, "past")[" id"].tolist() == self.PAST.id[3:].tolist()

        workspace.score(self.LATER, cards, source="later")
        cutoff = self.LATER.when.iloc[100] - pd.Timedelta("30s")
        age = (pd.Timestamp.now("UTC").tz_localize(None) - cutoff).total_seconds()
        assert workspace.forget(older_than=f"{age}s") == 1197 + 100
        assert packed(workspace, "past").empty and len(packed(workspace, "later")) == 200
        assert column("select count(*) from row_history") == [200]
        assert column("select models from receipts") == [[cards.version]] * 2


@pytest.mark.parametrize(
    "delete",
    [
        lambda: fraudlang.forget("a.csv", account="quokka"),
        lambda: write("delete from events where source = 'a.csv'"),
        lambda: write("delete from sources where source = 'a.csv'"),
    ],
)
def test_every_way_of_deleting_sweeps_what_scoring_remembers(score_file, delete):
    score_file("a.csv", [(1, SCAM, "quokka"), (2, "Only here.", "quokka")])
    score_file("b.csv", [(1, SCAM, ""), (3, HONEST, "")])
    gone, kept = column(
        "select event_key::text from events where event_id in ('2', '3') order by event_id"
    )

    def tie(key, source, id, named):
        facts = {"key": key, "source": source, "id": id, "named": named}
        return {"kind": "tie", "contribution": 1.25, "detail": f"like {named}"} | facts

    terms = [tie(gone, "a.csv", "2", "é (2)…"), tie(kept, "b.csv", "3", "é (2)…-b")]
    terms.append({"kind": "rule", "contribution": 0.5, "detail": "a rule"})
    write(f"""
        delete from mark_holders; delete from judged_records; delete from judged_marks;
        insert into mark_holders select 1, event_key from events;
        insert into judged_records
        select distinct on (subject) subject, event_key, source, event_id, account, null, 0, null,
            true, true, false, null, '{{1,2}}'
        from event_versions order by subject, source;
        insert into judged_marks select true, unnest(marks), subject from judged_records;
        update scores set terms = '{json.dumps(terms)}', reasons = 'like é (2)…; like é (2)…-b';
        insert into earlier_decisions (run_id, source_id, record_id, key, model_id, reasons, terms)
        select last_run, source_id, record_id, key, model_id, reasons, terms from scores
    """)
    delete()
    assert column("select count(*) from mark_holders") == [2]
    assert column("select record_id from judged_records") == ["3"]
    assert column("select count(*) from judged_marks") == [2]
    assert column("select subject from unindexed") == column(
        "select subject from event_versions where event_id = '1'"
    )
    loose = {"kind": "tie", "contribution": 1.25, "detail": f"like {FORGOTTEN}"}
    left = {"terms": [loose, *terms[1:]], "reasons": f"like {FORGOTTEN}; like é (2)…-b"}
    for table in ("scores", "earlier_decisions"):
        assert fraudlang.sql(f"select terms, reasons from {table}") == [left, left]
    assert holders("quokka") == []
