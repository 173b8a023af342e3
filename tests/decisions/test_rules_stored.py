import getpass
from datetime import UTC, datetime

import pytest

from fraudlang import FraudlangError
from fraudlang.store.rules import active_rules
from tests.listings import HONEST, parse_csv, run
from tests.payments import payments

SCAM = "Dear winner, you must pay the customs fee before we release your parcel. Write to {}."
LISTINGS = [
    ("1", SCAM.format("jo@example.com"), "ann", "US"),
    ("2", SCAM.format("jo (at) example (dot) com"), "bob", "US"),
    ("3", SCAM.format("example.org/claim"), "cy", ""),
    ("4", "Members pay a modest yearly fee. See example.org/join.", "dee", "CA"),
    ("5", HONEST, "ann", "CA"),
    ("6", "", "ann", "US"),
]
RECORDS = [dict(zip(("id", "text", "seller", "Country"), row, strict=True)) for row in LISTINGS]


@pytest.fixture(autouse=True)
def no_rules(workspace):
    """Rules outlive the sources, and would act on other tests."""
    yield
    workspace.sql("delete from rules", write=True)


@pytest.fixture
def site(model, workspace):
    workspace.score(RECORDS, model, source="site", account="seller")
    verdicts = {"1": "fraud", "2": "fraud", "4": "legitimate"}
    workspace.label([{"id": id, "label": own} for id, own in verdicts.items()], source="site")
    return workspace


@pytest.fixture
def hit_ids(workspace, tmp_path):
    def ids(**conditions):
        workspace.test_rule("trial", output=tmp_path / "hits.csv", **conditions)
        return sorted(row["id"] for row in parse_csv((tmp_path / "hits.csv").read_text()))

    return ids


def test_a_rules_life_on_the_command_line(site):
    conditions = ["--phrase", "'; DROP %s", "--phrase", "fee", "--triple", "obj pay*|wire fee"]
    tried = run("rule", "test", "fees", *conditions)
    assert "4 of 6 stored records: 2 fraud, 1 legitimate, 1 unjudged" in tried.stderr
    hits = {row["id"]: row for row in parse_csv(tried.stdout)}
    assert hits["4"]["label"] == "legitimate"
    assert hits["4"]["matched"] == "says “fee” and says “pay a modest yearly fee”"
    assert 0 < float(hits["4"]["score"]) < 1
    assert site.list_rules() == []

    run("rule", "add", "fees", "--action", "block", "--until", "2999-01-31", *conditions)
    (listed,) = parse_csv(run("rule", "list").stdout)
    assert (
        listed["conditions"] == """phrase "'; DROP %s", phrase 'fee', triple 'obj pay*|wire fee'"""
    )
    assert (listed["author"], listed["until"]) == (getpass.getuser(), "2999-01-31")
    assert run("rule", "test", "fees").stdout == tried.stdout
    run("rule", "remove", "fees")
    assert "no rule 'fees'" in run("rule", "remove", "fees", status=1).stderr


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "needs a condition"),
        ({"phrases": "fee"}, "no condition 'phrases'"),
        ({"phrase": "?!"}, "has no word"),
        ({"triple": "dobj pay fee"}, "no relation 'dobj'"),
        ({"triple": "obj pay"}, "a relation, a head and a dependent"),
        ({"triple": "* * *"}, "fits every text"),
        ({"contact": "hello there"}, "is no contact"),
        ({"account": " "}, "blank"),
        ({"where": "country"}, "a column and a value"),
        ({"campaign": 10**30}, "no campaign"),
        ({"campaign": "x"}, "no campaign"),
        ({"phrase": "fee", "until": "2020-01-01"}, "has passed"),
        ({"phrase": "fee", "until": "03/04/2999"}, "could be two"),
        ({"phrase": "fee", "name": "taken"}, "already a rule"),
        ({"phrase": "fee", "name": "\x1b[2J"}, "printable"),
        ({"phrase": "fee", "action": "ban"}, "block, review or allow"),
    ],
)
def test_bad_rules_are_refused(workspace, given, message):
    workspace.add_rule("taken", "allow", account="ann")
    with pytest.raises(FraudlangError, match=message):
        workspace.add_rule(**{"name": "new", "action": "block"} | given)
    assert [rule["action"] for rule in workspace.list_rules()] == ["allow"]


def test_rules_are_compiled_again_only_when_those_in_force_change(workspace):
    def active():
        with workspace.store.begin() as connection:
            return active_rules(connection)

    assert not active()
    workspace.add_rule("today", "block", phrase="fee", until=datetime.now(UTC).date())
    first = active()
    assert len(first) == 1 and active() is first
    workspace.sql("update rules set action = 'review'", write=True)
    assert active().rules[0].action == "review"
    with workspace.store.begin() as connection:
        connection.exec_driver_sql("update rules set until = clock_timestamp() + '1 s'")
        active_rules(connection)
        connection.exec_driver_sql("select pg_sleep_until(until) from rules")
        assert not active_rules(connection)
    assert workspace.list_rules()[0]["in_force"] is False


def test_stored_events_by_contact_account_and_column(site, hit_ids, caplog):
    assert hit_ids(contact="Jo@Example.com") == ["1", "2"]
    assert hit_ids(contact="example.org") == ["3", "4"]
    assert hit_ids(contact="https://example.org/claim") == ["3"]
    assert hit_ids(account=["ann", "bob"], where={"country": "us"}) == ["1", "2", "6"]
    assert hit_ids(where="country=") == ["3"]
    assert hit_ids(where="contry=") == []
    assert "6 of them have no stored 'contry'" in caplog.text


def test_stored_table_rows_flagged_or_not(workspace, hit_ids, tmp_path):
    workspace.train(payments(), tmp_path / "model", kind="transactions", source="past")
    new = payments(300, seed=1).drop(columns="is_fraud")
    scores = workspace.score(new, tmp_path / "model", source="new", account="terminal_id")
    web = new.channel == "web"
    assert set(scores.flagged[web]) == {True, False}
    assert hit_ids(where="Channel=WEB", source="new") == [*new.id[web]]
    assert hit_ids(where="channel=web", account=3) == [*new.id[web & (new.terminal_id == 3)]]
    assert hit_ids(where=f"amount={new.amount[7]}") == [*new.id[new.amount == new.amount[7]]]
    assert hit_ids(where="age=") == [*new.id[new.age.isna()]]


def test_suggestions_have_the_record_that_they_get_as_rules(site, hit_ids):
    site.link(RECORDS, source="site")
    campaign = site.sql("select campaign from event_campaigns where event_id = '1'")[0]["campaign"]
    members = hit_ids(campaign=campaign)
    assert {"1", "2", "3"} <= set(members) and "5" not in members
    rows = parse_csv(run("rule", "suggest", "--campaign", campaign).stdout)
    assert {row["kind"] for row in rows} == {"phrase", "triple"}
    for row in rows:
        trial = site.test_rule("trial", **{row["kind"]: row["condition"]})
        counts = [int(row[name]) for name in ("fraud", "legitimate", "unjudged")]
        assert counts == [trial.fraud, trial.legitimate, trial.unjudged]


def test_suggestions_for_fraud_put_what_honest_texts_say_last(site):
    triples = [row for row in site.suggest_rules(source="site", top=2) if row["kind"] == "triple"]
    assert [(row["inside"], row["legitimate"]) for row in triples] == [(2, 0), (2, 0)]
    site.forget(id="1")
    with pytest.raises(FraudlangError, match="need two stored texts"):
        site.suggest_rules()


def test_a_trial_finds_an_id_as_scoring_does(site, model, hit_ids, caplog):
    site.score([{"ref": "2", "text": HONEST}], model, source="other", id="ref")
    assert hit_ids(where="ID=2", source="site") == hit_ids(where="ref=2", source="other") == ["2"]
    assert "no stored" not in caplog.text
    assert hit_ids(where="id=2", source="other") == []
    assert "no stored 'id'" in caplog.text and "table row" not in caplog.text


def test_a_rule_on_accounts_says_when_no_record_has_one(workspace, model, caplog):
    workspace.add_rule("early", "block", account="ann")
    workspace.score(RECORDS, model, source="site", account="seller")
    workspace.add_rule("late", "block", account="zoe")
    assert caplog.text.count("scored with --account") == 1


@pytest.fixture
def two_campaigns(workspace, model):
    """Campaign 1 shares one address and campaign 2 another. Gives a way to post more."""
    texts = iter(
        [
            "Oak table, barely used",
            "Piano lessons on Sundays",
            "Win a cruise tonight",
            "Cheap watches by post",
            "Two rooms near the station",
            "Garden tools for hire",
            "Kittens need a home",
        ]
    )

    def post(id, *names, by=None):
        text = f"{next(texts)}: " + " or ".join(f"{name}@{name}.example.com" for name in names)
        if by == "link":
            return workspace.link([{"id": id, "text": text}], source="site")
        return workspace.score([{"id": id, "text": text}], model, source="site")[0]

    for id, name in zip("abcd", ("jo", "jo", "kim", "kim"), strict=True):
        post(id, name)
    workspace.add_rule("kim", "block", campaign=2)
    return post


@pytest.mark.parametrize("merged_by", ["score", "link"])
def test_a_rule_follows_its_campaign_into_a_merger(workspace, two_campaigns, merged_by):
    bridge = two_campaigns("e", "jo", "kim", by=merged_by)
    assert merged_by == "link" or bridge["action"] == "block"
    assert workspace.sql("select distinct campaign from event_campaigns") == [{"campaign": 1}]
    assert two_campaigns("f", "kim")["action"] == "block"


@pytest.mark.parametrize("found_by", ["score", "link"])
def test_a_new_campaign_never_takes_a_number_that_a_rule_names(workspace, two_campaigns, found_by):
    workspace.forget(id=["c", "d"])
    two_campaigns("e", "lee", by=found_by)
    two_campaigns("f", "lee", by=found_by)
    assert two_campaigns("g", "lee")["action"] != "block"
