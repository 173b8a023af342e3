import pytest

import fraudlang
from tests.listings import column, parse_csv, run, write_csv
from tests.writers import known_rows, text_by, words

TABLES = "mark_holders campaign_members campaign_ties known_texts attributions attribution_habits"
ODD = [("007", "<p></p>"), ("NA", "null"), ("1e5", "a\0b C:\\200\n\\.\n'; DROP"), ("NA", "=1+1")]


@pytest.fixture
def known(tmp_path):
    rows = [*known_rows(), ("blank", "", "ann"), ("nobody's", words(0), " ")]
    return write_csv(tmp_path / "known.csv", rows, ("id", "text", "Written By"))


@pytest.fixture
def link(store, tmp_path):
    def link(rows, name="new.csv", **options):
        fraudlang.link(write_csv(tmp_path / name, rows), tmp_path / "out.csv", **options)
        return parse_csv((tmp_path / "out.csv").read_text("utf-8"))

    return link


def counts():
    return [column(f"select count(*) from {table}")[0] for table in TABLES.split()]


def confirm(event_id):
    fraudlang.label([{"id": event_id, "label": "fraud"}])


def leads():
    return [(r["event_id"], r["kind"], r["fraud_id"]) for r in fraudlang.sql("tied_to_fraud")]


def test_the_command_writes_a_row_for_each_row(store, known, tmp_path):
    long = [("long", words(1, 6_000)[:-1]), ("image", "A" * 1_000_000)]
    rows = [("a", text_by("ann", 99)), ("s", text_by("stranger", 1)), *ODD, *long]
    done = run(
        "link", write_csv(tmp_path / "new.csv", rows), "--known", known, "--author", "written by"
    )
    assert done.stdout.startswith("id,author,verdict,likelihood_ratio,")
    found = parse_csv(done.stdout)
    assert [row["id"] for row in found] == [row[0] for row in rows]
    verdicts = ["linked", "none of these", "no text", "too short to tell"]
    assert [row["verdict"] for row in found[:4]] == verdicts
    assert [bool(row["author"]) for row in found] == [row[0] != "007" for row in rows]
    assert "Left out 2 known rows" in done.stderr
    assert "no proof of identity" in done.stderr


def test_each_row_gets_its_accounts_answer(store, known, tmp_path):
    rows = [("a1", text_by("ann", 98), "x"), ("b", text_by("bob", 99), ""), ("a2", "Hi", "x")]
    rows += [("a3", "", "x"), ("a4", text_by("ann", 99), "x"), ("short", "Hi", "")]
    file = write_csv(tmp_path / "new.csv", rows, ("id", "text", "user"))
    done = run("link", file, "--known", known, "--author", "written by", "--account", "user")
    found = {row.pop("id"): row for row in parse_csv(done.stdout)}
    assert found["a1"] == found["a2"] == found["a3"] == found["a4"]
    answers = [(found[id]["author"], found[id]["verdict"]) for id in ("a1", "b")]
    assert answers == [("ann", "linked"), ("bob", "linked")]
    assert found["short"]["verdict"] == "too short to tell"
    quotes = (
        "select strpos(description, example) > 0 from author_habits join events using (event_key)"
    )
    assert set(column(quotes)) == {True}


def test_known_writers_need_no_grammar_and_keep_any_that_is_stored(link, known):
    rows, count = [("a", text_by("ann", 99))], "select count(*) from dependencies"
    link(rows, known=known, author="Written By")
    assert column(count) == [0]
    link(rows)
    parsed = column(count)
    link(rows, known=known, author="Written By")
    assert column(count) == parsed > [0]


def test_links_are_stored_once_and_go_with_what_they_came_from(link, known):
    rows = [("a", text_by("ann", 99)), ("copy", text_by("bob", 1))]
    first, stored = link(rows, known=known, author="Written By"), counts()
    assert link(rows, known=known, author="Written By") == first
    assert counts() == stored
    assert column("select parsed_count from runs order by run_id")[2:] == [0, 0]
    kinds = "select event_id || ' ' || kind from linked_events where source = 'new.csv' order by 1"
    assert column(kinds) == ["a style", "copy wording"]
    assert {row["author"] for row in fraudlang.sql("writer_links")} == {"ann"}
    confirm("ann7")
    assert leads() == [("a", "style", "ann7")]
    quoted = column("select known_id from author_habits where event_id = 'a'")[0]
    fraudlang.forget("known.csv", quoted)
    assert quoted not in column("select known_id from author_habits")
    fraudlang.forget("known.csv")
    assert counts() == [0] * 6


def test_campaigns_keep_wording_and_contacts_apart(link):
    rows = [
        ("copy1", words(1)),
        ("phone1", words(2) + " Call 020 7946 0958."),
        ("copy2", f"<p>{words(1).upper()}</p> Hurry!"),
        ("phone2", words(3) + ' <a href="tel:+44-20-7946-0958">Ring</a>'),
        ("alone", words(4)),
        ("short1", "Still available?"),
        ("short2", "Still available?"),
        *ODD,
    ]
    found, stored = link(rows), counts()
    assert [row["campaign"] for row in found] == ["1", "2", "1", "2", *[""] * 7]
    assert [row["same_wording"] for row in found[:2]] == ["1", "0"]
    assert [row["shared_contacts"] for row in found[:2]] == ["", "phone 2079460958"]
    assert found[7]["verdict"] == "no text"
    assert column("select kind from linked_events order by event_id") == [
        *["wording"] * 2,
        *["contact"] * 2,
    ]
    assert (link(rows), counts()) == (found, stored)
    assert [row["events"] for row in fraudlang.sql("campaigns")] == [2, 2]


def test_new_events_are_tied_to_fraud_that_another_command_stored(link, model, tmp_path):
    fraudlang.score(write_csv(tmp_path / "old.csv", [("old", words(1))]), model)
    confirm("old")
    rows = [("copy", words(1) + " jo@pay.example"), ("far", words(2) + " Jo [at] pay.example")]
    assert [row["confirmed_fraud"] for row in link(rows)] == ["1", "1"]
    assert leads() == [("copy", "wording", "old"), ("far", "campaign", "old")]
    assert link([("later", words(2))], "tomorrow.csv")[0]["campaign"] == "1"
    # An edited text leaves its campaign, and a forgotten one takes its ties along.
    assert link([("copy", words(3)), rows[1]])[0]["verdict"] == "alone"
    assert leads() == []
    fraudlang.forget("new.csv")
    assert column("select count(*) from campaign_ties") == [0]


def test_what_everyone_shares_ties_nobody(link):
    footer = f"{words(0, 50)} help@market.example, https://market.example/safety, www.google.com"
    rows = [(n, f"{words(n, 20)} {footer}") for n in range(1, 41)]
    rows.append(("copy", rows[0][1] + " Today!"))
    assert [row["id"] for row in link(rows) if row["campaign"]] == ["1", "copy"]
    assert {row["size"] for row in link(rows, keep="HELP@market.example")} == {"41"}


def test_a_contact_can_be_ignored(link):
    rows = [(n, f"{words(n)} https://news.example/{n}") for n in range(2)]
    assert link(rows)[0]["shared_contacts"] == "site news.example"
    assert link(rows, ignore="news.example")[0]["verdict"] == "alone"
    assert column("select count(*) from linked_events") == [0]


def test_a_large_campaign_has_few_ties(link):
    found = link([(n, f"{words(1, 12)} Ref {n}. Call 020 7946 0958") for n in range(600)])
    assert {row["size"] for row in found} == {"600"}
    assert column("select count(*) from campaign_ties")[0] < 8 * 600


def test_a_file_with_no_text_at_all(link, known):
    assert [row["verdict"] for row in link([(1, "")])] == ["no text"]
    assert link([(1, "")], known=known, author="Written By")[0]["verdict"] == "no text"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"author": "writer"}, "no column 'writer' for author="),
        ({"author": "text"}, "both text= and author="),
        ({"false_links": 5}, "between 0 and 1"),
        ({"ignore": "a@b.example"}, "leave out known="),
        ({"known": None}, "need known="),
        ({"known": None, "author": None, "known_header": False}, "need known="),
        ({"known": None, "author": None, "keep": "?"}, "is no contact"),
    ],
)
def test_mistakes_are_named_before_anything_is_stored(link, known, options, message):
    with pytest.raises(fraudlang.FraudlangError, match=message):
        link([(1, words(1))], **{"known": known, "author": "Written By"} | options)
    assert column("select count(*) from events") == [0]


def test_the_known_file_is_never_overwritten(known, tmp_path):
    with pytest.raises(fraudlang.FraudlangError, match="overwrite"):
        fraudlang.link(write_csv(tmp_path / "new.csv", [(1, "Hi")]), known, known=known)


def test_an_event_in_two_overlapping_exports_is_no_campaign(link):
    link([("1", words(0)), ("2", words(1))], "monday.csv")
    rows = link([("1", words(0)), ("3", words(1))], "tuesday.csv")
    assert [row["verdict"] for row in rows] == ["alone", "in a campaign"]
