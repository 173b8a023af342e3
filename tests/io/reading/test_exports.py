import json

import pytest

from fraudlang.errors import FraudlangError
from fraudlang.language.cleaning import clean
from tests.io.reading.files import read, read_batches


def cells(path):
    assert read(path) == read_batches(path)
    return [list(row.values()) for row in read(path)]


@pytest.mark.parametrize(
    "line", ["__label__{0} {1}", "__label__{0} , {1}", "__label__{0}\t{1}", "{1} __label__{0}"]
)
def test_fasttext(save, line):
    rows = [["spam", "Win now"], ["ham", "Late, sorry"]]
    assert cells(save("\n".join(line.format(*row) for row in rows), "train.txt")) == rows


@pytest.mark.parametrize(
    ("start", "when"),
    [("{} - ", "04/03/2024, 09:30"), ("[{}] ", "04.03.24, 09:30:05"), ("{} - ", "3/4/24, 9:30 PM")],
)
def test_whatsapp(save, start, when):
    said = ["Calls are encrypted.", "+1 555 0100: Win: now\r\nIt closes", "Sam: Late, ok?"]
    assert cells(save("".join(f"{start.format(when)}{each}\r\n" for each in said), "a.txt")) == [
        [when, "", "Calls are encrypted."],
        [when, "+1 555 0100", "Win: now\nIt closes"],
        [when, "Sam", "Late, ok?"],
    ]


def test_sms_backup(save):
    content = """<?xml version='1.0' encoding='UTF-8' ?>\n<!-- a note -->\n<smses count="2">
      <sms address="+1555" date="17" type="1" body="Win&#10;now &#55357;&#56838;&#0;&#55357;" />
      <mms address="+1556" date="18" msg_box="2"><parts>
        <part ct="image/png" text="null" /><part ct="text/plain" text="a &amp; b" />
      </parts></mms>\n</smses>"""
    assert cells(save(content, "sms.xml")) == [
        ["+1555", "17", "received", "Win\nnow 😆"],
        ["+1556", "18", "sent", "a & b"],
    ]
    with pytest.raises(FraudlangError, match="backup of SMS"):
        read(save(content[:-20], "sms.xml"))


def test_arff(save):
    content = (
        "% toy\n@RELATION r\n@attribute 'the text' string\n@attribute class {0,1}\n@data\n"
        "'It\\'s, free', 1\n% note\n?,0\nplain,?\n"
    )
    assert read(save(content, "a.arff"))[0] == {"the text": "It's, free", "class": "1"}
    assert cells(save(content, "a.arff"))[1:] == [["", "0"], ["plain", ""]]


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        (["See ", {"type": "bold", "text": "завтра"}], "See завтра"),
        ([{"text": "Pay", "href": "https://x.example"}], "Pay (https://x.example)"),
        ({"contentType": "html", "content": "<p>Pay</p>"}, "<p>Pay</p>"),
        (["One", "Two"], "One\n\nTwo"),
        ({"size": 1}, '{"size": 1}'),
    ],
)
def test_a_text_in_pieces_is_read_as_it_is_shown(save, text, plain):
    chat = {"name": "Market", "messages": [{"id": 1, "text": text}]}
    for document in (chat, {"about": "All your data", "chats": {"list": [chat]}}):
        assert read(save(json.dumps(document), "result.json"))[0]["text"] == plain


def test_facebooks_bytes_become_letters(save):
    message = {"sender_name": "Ann", "timestamp_ms": 1, "content": "cafÃ©"}
    document = {"participants": [{"name": "Ann"}], "messages": [message]}
    assert read(save(json.dumps(document), "message_1.json"))[0]["content"] == "café"


@pytest.mark.parametrize("pair", ["&#55357;&#56838;", "&#xD83D;&#xde06;"])
def test_two_entities_make_one_emoji(pair):
    assert clean(f"See you {pair}") == clean(f"<p>See you {pair}</p>") == "See you 😆"


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        ("<?xml version='1.0'?>\n<rows><row a='1'/></rows>", "XML"),
        ("<rows>\n  <row><text>a</text></row>\n</rows>", "XML"),
        ("OFXHEADER:100\nDATA:OFXSGML\n", "an OFX statement"),
        ("!Type:Bank\nD03/04/2024\n", "a QIF statement"),
        ("<html><table><tr><td>1</td></tr></table>", "a web page"),
        (b"%PDF-1.7\n%\xe2\xe3", "a PDF"),
        (b"SQLite format 3\0\x10", "an SQLite database"),
    ],
)
def test_other_formats_are_refused_by_name(save, content, kind):
    with pytest.raises(FraudlangError, match=f"export.xls is {kind}"):
        read(save(content, "export.xls"))
