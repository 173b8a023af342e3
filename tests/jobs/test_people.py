import random

import pandas as pd
import pytest

import fraudlang
from fraudlang import FraudlangError
from fraudlang.io.reading.correspondence.addresses import addresses_in, sender_in
from tests.listings import SCAM, parse_csv, run

HONEST = "The choir meets on Tuesday in the hall, and everyone is welcome."


def by_address(mail, *arguments, **options):
    rows = fraudlang.people(mail, *arguments, **{"store": False} | options)
    return {row["address"]: row for row in rows}


def letter(number, sender, to, body=HONEST, **headers):
    lines = [f"From: {sender}", f"To: {to}", f"Message-ID: <{number}@x.org>", "Subject: Hello"]
    lines += [f"{name.replace('_', '-')}: {value}" for name, value in headers.items()]
    return "\n".join([*lines, f"Date: Mon, 1 Jan 2024 10:00:{number:02} +0000", "", body, ""])


def mbox(path, *letters):
    path.write_text("".join(f"From x Mon Jan  1 10:00:00 2024\n{each}\n" for each in letters))
    return path


@pytest.fixture
def dump(tmp_path):
    return mbox(
        tmp_path / "dump.mbox",
        letter(1, "The Boss <boss@firm.com>", "ann@firm.com", SCAM, Reply_To="drop@evil.com"),
        letter(2, "Bank <help@bank.com>", "bob@firm.com", SCAM + " Now.", Reply_To="drop@evil.com"),
        letter(3, "boss@firm.com", '"Lee, Ann" <ANN@firm.com>', Cc="bob@firm.com"),
        letter(4, "ann@firm.com", "drop@evil.com"),
        letter(5, "ann@firm.com", "choir@lists.org", Reply_To="choir@lists.org"),
        letter(6, "bob@firm.com", "choir@lists.org", Reply_To="choir@lists.org"),
        letter(7, "cy@firm.com", "undisclosed-recipients:;", Reply_To="choir@lists.org"),
        letter(8, "di@x.org", "ann@firm.com", Reply_To="b@x.org", Return_Path="<b-bounces@x.org>"),
        letter(9, "Ed via Choir <choir@lists.org>", "choir@lists.org", Reply_To="ed@x.org"),
    )


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ('"Lay, Kenneth" <K@x.com>, b@x.com (Bo, B)', "k@x.com|b@x.com"),
        ("Lay, Kenneth <k@x.com>; Bo Li", "k@x.com|bo li"),
        ('"boss@firm.com" <e@x.com>, boss@firm.com <f@x.com>', "e@x.com|f@x.com"),
        ("['a@x.com', \"o'neil@x.com\"]", "a@x.com|o'neil@x.com"),
        ("frozenset({'a@x.com', 'b@x.com'})", "a@x.com|b@x.com"),
        ('["A <a@x.com>", "b@x.com"]', "a@x.com|b@x.com"),
        ("team: a@x.com b..c@x.com;", "a@x.com|b..c@x.com"),
        ("Lay, Kenneth; Bo  Li", "lay, kenneth|bo li"),
        ("a@x.com|b@x.com", "a@x.com|b@x.com"),
        ("007, 12", "007|12"),
        ("undisclosed-recipients:;", ""),
        ("NaN", ""),
    ],
)
def test_addresses_are_read_however_a_cell_lists_them(cell, expected):
    assert "|".join(addresses_in(cell)) == expected


def test_a_senders_name_cannot_pass_for_the_address():
    for name in ("boss@firm.com,", "Boss <boss@firm.com>", "Boss;", "<" + "@" * 10**6):
        assert sender_in(f"{name} <E@x.com> (<boss@firm.com>)") == "e@x.com"


def test_a_forger_is_listed_where_the_replies_go_and_a_list_keeps_no_member(dump):
    found = by_address(dump, suspect="DROP@evil.com")
    sent = {address.partition("@")[0]: row["sent"] for address, row in found.items()}
    assert sent == {"drop": 2, "boss": 1, "ann": 2, "bob": 1, "cy": 1, "di": 1, "ed": 1, "choir": 0}
    assert found["drop@evil.com"]["sent_as"] == "boss@firm.com; help@bank.com"
    ann = found["ann@firm.com"]
    assert next(iter(found.values())) == ann
    assert (ann["suspect_share"], ann["two_way_suspects"]) == (2 / 5, 1)
    assert ann["which_suspects"] == "drop@evil.com (2)"


def test_verdicts_make_suspects_and_a_model_finds_the_riskiest(dump, store, model_folder):
    def suspects():
        return {row["address"]: row["suspect"] for row in fraudlang.people(dump) if row["suspect"]}

    rows = parse_csv(run("people", dump, "--model", model_folder).stdout)
    assert (rows[0]["address"], rows[0]["flagged"]) == ("drop@evil.com", "2")
    assert "1@x.org (" in rows[0]["riskiest"] and "3@x.org" not in rows[0]["riskiest"]
    assert fraudlang.sql("select * from events") == [] and suspects() == {}
    fraudlang.score(dump, model_folder, account="sender")
    fraudlang.label([{"id": f"{number}@x.org", "label": "fraud"} for number in (1, 7)])
    fraudlang.label([{"account": "di@x.org", "label": "fraud"}])
    assert suspects() == {
        "drop@evil.com": "confirmed fraud 1@x.org",
        "cy@firm.com": "confirmed fraud 7@x.org",
        "di@x.org": "banned",
    }
    fraudlang.label([{"account": "cy@firm.com", "label": "legitimate"}])
    fraudlang.forget(id="1@x.org")
    assert suspects() == {"di@x.org": "banned"}


def test_a_message_counts_once_in_any_number_of_folders_or_rows(tmp_path):
    for folder in ("ann/sent", "bob/inbox"):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "1.eml").write_text(letter(1, "ann@x.org", "bob@x.org"))
    assert by_address(tmp_path)["ann@x.org"]["sent"] == 1
    rows = [(1, "Lay, Ken", "Bo"), (1, "Lay, Ken", "Cy"), (2, "Bo", "Lay, Ken")]
    found = by_address(pd.DataFrame(rows, columns=["Message-ID", "Sender", "Recipient"]))
    counts = {name: (row["sent"], row["received"]) for name, row in found.items()}
    assert counts == {"lay, ken": (1, 1), "bo": (1, 1), "cy": (0, 1)}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("list.txt", "# known\nBob <bob@firm.com>\n\nhelp@bank.com\n"),
        ("list.csv", "bob@firm.com\nhelp@bank.com\n"),
        ("list", "bob@firm.com\nhelp@bank.com\n"),
        ("list.csv", "name,Email,poi\nA,ann@firm.com,0\nB,bob@firm.com,1\nH,help@bank.com,1\n"),
    ],
)
def test_a_list_of_suspects_in_any_form(dump, tmp_path, name, content):
    (tmp_path / name).write_text(content)
    found = by_address(dump, suspects=tmp_path / name)
    assert {address: row["suspect"] for address, row in found.items() if row["suspect"]} == {
        "bob@firm.com": "listed",
        "drop@evil.com": "sent as help@bank.com, listed",
    }


@pytest.mark.parametrize("seed", range(5))
def test_counts_are_those_of_a_plain_loop_and_survive_the_traffic_file(seed, tmp_path):
    draw, names = random.Random(seed), [f"{number}@x.org" for number in range(9)]
    mail = [(draw.choice([*names, ""]), draw.sample(names, draw.randrange(4))) for _ in range(80)]
    suspects = draw.sample(names, 3)
    table = pd.DataFrame(mail, columns=["from", "to"])
    found = by_address(table, suspects=suspects, traffic=tmp_path / "traffic.csv")
    for name in names:
        others = set(suspects) - {name}
        wrote = [set(to) for sender, to in mail if sender == name]
        got = [sender for sender, to in mail if name in to and sender != name]
        assert found[name] == found[name] | {
            "sent": len(wrote),
            "received": len(got),
            "sent_to_suspects": sum(bool(to & others) for to in wrote),
            "received_from_suspects": sum(sender in others for sender in got),
            "two_way_suspects": len(others & set(got) & set().union(*wrote)),
        }
    assert by_address(tmp_path / "traffic.csv", suspects=suspects) == found


def test_what_is_no_mail_is_refused_with_a_cure():
    table = [{"writer": "a", "reader": "b"}]
    with pytest.raises(FraudlangError, match="--sender COL"):
        by_address(table)
    assert list(by_address(table, sender="writer", recipients="reader")) == ["a", "b"]
    with pytest.raises(FraudlangError, match="no senders"):
        by_address([{"from": "", "to": "b"}])
    with pytest.raises(FraudlangError, match="holds 'many'"):
        by_address([{"from": "a", "to": "b", "count": "many"}])
    with pytest.raises(FraudlangError, match="--traffic"):
        by_address(fraudlang.people([{"from": "a", "to": "b"}], store=False))


@pytest.mark.parametrize(
    "rows",
    [
        [{"From: (Name)": "Al", "From: (Address)": "al@x.org", "To: (Address)": "bo@y.org"}],
        [
            {
                "from": {"emailAddress": {"name": "Al Li", "address": "al@x.org"}},
                "toRecipients": [{"emailAddress": {"name": "Bo", "address": "bo@y.org"}}],
            }
        ],
        [{"file": file, "message": letter(1, "Al <al@x.org>", "bo@y.org")} for file in "ab"],
    ],
)
def test_exports_of_mail_programs_need_no_options(rows):
    found = {name: (row["sent"], row["received"]) for name, row in by_address(rows).items()}
    assert found == {"al@x.org": (1, 0), "bo@y.org": (0, 1)}


def test_raw_mail_in_cells_is_scored_for_its_author(model):
    rows = [{"message": letter(1, "al@x.org", "bo@y.org", SCAM)}]
    assert by_address(rows, model)["al@x.org"]["flagged"] == 1


def test_a_new_display_name_lifts_no_ban(workspace, model, tmp_path):
    first = mbox(tmp_path / "1.mbox", letter(1, "Zed <Zed@Evil.com>", "ann@firm.com"))
    workspace.score(first, model, account="sender")
    workspace.label([{"account": "zed@evil.com", "label": "banned"}])
    second = mbox(tmp_path / "2.mbox", letter(2, '"Z. Q." <zed@evil.com>', "bob@firm.com"))
    workspace.score(second, model, tmp_path / "out.csv", account="sender")
    assert pd.read_csv(tmp_path / "out.csv").risk.item() >= 0.99
    assert workspace.forget(account="zed@evil.com") == 2


def test_an_address_is_forgotten_with_the_mail_from_and_to_it(workspace, model, dump):
    workspace.score(dump, model)
    assert workspace.forget(contact="nn@firm.com", dry_run=True) == 0
    assert workspace.forget(contact="Ann@firm.com") == 5
    left = workspace.sql("select lower(fields::text) as cells from event_versions")
    assert len(left) == 4 and not any("ann@" in row["cells"] for row in left)


@pytest.mark.parametrize("count", ["1200", "1,200", "1.200", "1\xa0200", "1200.0", "1.2E+03"])
def test_a_spreadsheet_of_traffic_has_formatted_counts_and_a_row_of_totals(tmp_path, count):
    file = tmp_path / "traffic.csv"
    file.write_text(
        f'from,to,messages\na@x.org,b@x.org,"{count}"\nb@x.org,a@x.org,2\nTotal,,1202\n'
    )
    sent = {address: row["sent"] for address, row in by_address(file).items()}
    assert sent == {"a@x.org": 1200, "b@x.org": 2}


@pytest.mark.parametrize("count", ["", "-1", "2.5", "inf", "about 2"])
def test_a_count_of_messages_must_be_a_whole_number(count):
    with pytest.raises(FraudlangError, match="how many messages"):
        by_address([{"from": "a@x.org", "to": "b@x.org", "messages": count}])
