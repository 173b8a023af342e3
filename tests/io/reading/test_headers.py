import csv

import pytest

from fraudlang.errors import FraudlangError
from fraudlang.io.reading.correspondence.suspects import read_suspects
from fraudlang.io.reading.event_columns import choose_columns
from fraudlang.io.reading.events import read_all_events, read_verdicts
from fraudlang.io.reading.labels import read_labels
from fraudlang.io.reading.tables import open_table
from fraudlang.records import Columns
from tests.io.reading.files import excel, read, read_batches

SCAM = "You have won a prize. Call 09061701461 now."
TEXTS = [SCAM, "See you at dinner", "I will be home late"]
PHONE = [
    ["SMS", "receive", "5550100", "04/03/2024 08:25", "HAM", TEXTS[1]],
    ["SMS", "receive", "5550101", "04/03/2024 08:29", "SPAM", SCAM],
    ["MMS", "send", "5550100", "04/03/2024 08:40", "HAM", TEXTS[2]],
]


def lines(rows, separator=","):
    return "".join(separator.join(row) + "\n" for row in rows)


def events(path, asked=Columns(), remembered=None, labelled=False, **options):  # noqa: B008
    with open_table(path, **options) as table:
        columns = choose_columns(table, asked, remembered, labelled=labelled)
        found = read_all_events(table, columns)
    texts = [event.description for event in found]
    return (texts, read_verdicts(found, columns)) if labelled else texts


@pytest.mark.parametrize(
    "texts",
    [
        TEXTS,
        ["Call me", "ok", "Where are you?"],
        ["Hello, friend", "See you at dinner", "Late, sorry, really"],
        ["Hello, my friend", "Dear sir, pay now", "Late, sorry"],
        ["Win 1,000 pounds today", "See you at dinner", "Fine; and you?"],
        ["Your parcel is waiting", "Thanks, see you", "Late, sorry", "Yes, please"],
        ["恭喜您中奖了请立即联系我们", "晚饭见"],
        ["https://pay.example/now", "See you"],
        [SCAM],
        *([top, *TEXTS] for top in ("WINNER", "Check your account", "URGENT:", "evil.example/pay")),
    ],
)
def test_bare_texts_lose_no_line(save, texts):
    assert events(save("\n".join(texts), "texts.txt")) == texts


@pytest.mark.parametrize("top", ["text", "Customer message", "blurb", "Texts of March\n\nmessage"])
def test_a_name_above_texts_is_their_header(save, top):
    assert events(save("\n".join([top, *TEXTS]))) == TEXTS


def test_a_text_file_may_still_have_a_header(save):
    assert events(save("\n".join(["Message", *TEXTS]), "texts.txt")) == TEXTS
    assert events(save("\n".join(["blurb", *TEXTS]), "texts.txt"), header=True) == TEXTS
    assert read_suspects(save("address\nann@a.example\n", "known.txt")) == ["ann@a.example"]


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize(
    "rows",
    [
        PHONE,
        [["spam", "Free entry"], ["ham", "Ok lar"], ["ham", "See you"]],
        [["Ann", "See you at dinner"], ["Bob", "Win a prize"]],
        PHONE[:1],
        [["Win now", "1"], ["See you", "0"]],
        [["T1000", "2024-03-01", "12.5", "shop"], ["T1001", "2024-03-02", "7", "web"]],
        [["1", "a", "", ""], ["2", "b", "", ""], ["3", "c", "x", "y"], ["4", "d", "x", "z"]],
        [["ann@a.example", "Hello"], ["bob@b.example", "Hi"]],
    ],
)
def test_a_first_row_of_data_is_kept(save, rows, separator):
    path = save(lines(rows, separator))
    assert [list(row.values()) for row in read(path)] == rows
    assert read_batches(path) == read(path) == read(save(excel(one=rows), "a.xlsx"))


@pytest.mark.parametrize(
    "content",
    [
        "v1,v2,,\nham,See you,,\nspam,Win,,\n",
        "0,1\n5,7\n6,8\n",
        ",0,1\n0,5,7\n",
        "name,2023,2024\nAnn,5,7\nBob,6,8\n",
        "id,2024-01-01,2024-01-02\n1,5,7\n",
        "When,What did the caller say to you then?\n2024-03-01,Pay now\n",
        "Nachricht,spam\nHallo,yes\nGewinn,no\n",
        "a,b\nx,y\na,b\n",
    ],
)
def test_an_odd_header_is_still_a_header(save, content):
    header = next(csv.reader(content.splitlines()))
    with open_table(save(content)) as table:
        assert table.columns[1] == header[1]


def test_the_options_overrule_the_cells(save):
    assert events(save("Hi\nSee you\n"), header=False) == ["Hi", "See you"]
    assert events(save("What did they say?\nPay now\n"), header=True) == ["Pay now"]
    assert len(read(save(excel(one=[["a", "b"], ["c", "d"]]), "a.xlsx"), header=False)) == 2


def test_unnamed_columns_are_found_by_their_cells(save):
    path, texts = save(lines(PHONE)), [row[-1] for row in PHONE]
    assert events(path, labelled=True) == (texts, [False, True, False])
    assert events(path, remembered=Columns(("column_2",))) == texts
    with pytest.raises(FraudlangError, match="first row has: 'Hi', '1'"):
        events(save("Hi,1\nBye,0\n"))


def test_a_list_of_suspects_gains_no_column_name(save):
    assert read_suspects(save("ann@a.example\nbob@b.example\n")) == [
        "ann@a.example",
        "bob@b.example",
    ]


def test_text_and_label_are_asked_for_at_once(save):
    path = save(lines([["v1", "v2"], *zip(["spam", "ham", "ham"], TEXTS, strict=True)]))
    with pytest.raises(FraudlangError, match="text='v2' label='v1'"):
        events(path, labelled=True)


def test_the_label_may_be_in_the_files_name(tmp_path):
    (tmp_path / "part1").mkdir()
    for name in ("msg1.txt", "spmsg2.txt", "part1/spmsg3.txt"):
        (tmp_path / name).write_text("Some text")
    asked = Columns(label="id", fraud=("spmsg*",))
    assert events(tmp_path, asked, labelled=True)[1] == [False, True, True]


@pytest.mark.parametrize(
    ("values", "advice"),
    [
        (["ham", "spam", "smishing"], "--fraud 'spam*' --fraud 'smish*'; every"),
        (["ham", "spam", "419"], "any of these that is fraud: '419'."),
        (["real", "deceptive", "scammer"], "--fraud 'scam*' --fraud 'deceptive';"),
    ],
)
def test_advice_makes_no_class_legitimate_in_silence(values, advice):
    with pytest.raises(FraudlangError) as refusal:
        read_labels(values)
    assert advice in refusal.value.for_command


@pytest.mark.parametrize(
    ("data", "tried", "cure"),
    [(b"caf\xe9 \x9d!", "cp1252", "latin-1"), ("Ý".encode(), "cp1252", "utf-8")],
)
def test_the_encoding_that_is_advised_works(save, data, tried, cure):
    path = save(b"id,text\n1," + data + b"\n")
    with pytest.raises(FraudlangError, match=f"encoding='{cure}'") as refusal:
        read(path, encoding=tried)
    assert f"encoding='{tried}'" not in str(refusal.value)
    assert len(read(path, encoding=cure)) == 1
