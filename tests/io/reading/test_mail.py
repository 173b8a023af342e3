"""The messages here are model-written."""

import base64
import json
import random
from email.message import EmailMessage
from email.utils import getaddresses

import compressed_rtf
import pytest
from aspose.email_foss.msg import MapiMessage, PropertyTypeCode

import fraudlang
from fraudlang import FraudlangError
from fraudlang.io.reading.event_columns import choose_columns
from fraudlang.io.reading.mail.message import read_mail
from fraudlang.io.reading.tables import open_table
from fraudlang.language import cleaning
from fraudlang.linking.contacts import contacts_of
from fraudlang.records import Columns
from tests.listings import HONEST, SCAM, column

PRIZE = "You have won a cash prize. Call now to claim your free reward."
ENCODED = base64.encodebytes(PRIZE.encode()).decode()
DATE = "Mon, 4 Mar 2024 09:30:00 +0000"
HEAD = f"From: desk@prizes.example\nDate: {DATE}\nSubject: Prize\n"
LETTER = f"{HEAD}Content-Transfer-Encoding: base64\n\n{ENCODED}"
SEPARATOR = "From desk@prizes.example Mon Mar  4 09:31:00 2024\n"


def rows_of(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    with open_table(path) as table:
        return [row.values | {"problem": row.problem} for row in table.rows()]


def shown(raw):
    return cleaning.clean(read_mail(raw if isinstance(raw, bytes) else raw.encode(), None).text)


def multipart(kind, *parts):
    inside = "".join(f"--{kind}\nContent-Type: {part}\n" for part in parts)
    return f"multipart/{kind}; boundary={kind}\n\n{inside}--{kind}--\n"


@pytest.mark.parametrize(
    ("label", "data", "text"),
    [
        ("utf-8", "Привет ".encode() + b"\xa35", "Привет £5"),
        ("windows-874", "รางวัล".encode("cp874"), "รางวัล"),
        ("iso-8859-8-i", "פרס".encode("iso8859-8"), "פרס"),
        ("x-sjis", "①賞".encode("cp932"), "①賞"),
        ("gb2312", "镕".encode("gbk") + b"\x80 5", "镕€ 5"),
        ("big5", "獎€".encode("cp950") + "嘅".encode("big5hkscs"), "獎€嘅"),
        ("euc-kr", "똠방".encode("cp949"), "똠방"),
        ("euc-jp", b"\xad\xa1" + "賞".encode("euc_jp"), "①賞"),
        ("iso-2022-jp", b"\x1b$B-!>^\x1b(B", "①賞"),
        ("iso-2022-kr", "상금".encode("iso2022_kr"), "상금"),
        ("utf-7", b"+AKM-5", "£5"),
        ("shift_jis", "賞".encode("cp932") + b"\x81", "賞\ufffd"),
        ("base64", "£5".encode(), "£5"),
    ],
)
def test_charsets_in_bodies_and_subjects(label, data, text):
    word = f"=?{label}?b?{base64.b64encode(data).decode()}?="
    head = f"Subject: é {word}\nContent-Type: text/plain; charset={label}\n\n"
    assert read_mail(head.encode() + data, None).text == f"é {text}\n\n{text}"


@pytest.mark.parametrize(
    "raw",
    [
        LETTER.replace("base64", "base64 "),
        LETTER.replace(" base64", '\n "Base64" (of course)'),
        LETTER.replace("\n", "\r\n"),
        LETTER.replace("Date:", "a badly folded line\nDate:"),
        f"{LETTER}\n-- \nA list's footer",
        f"\ufeff\n{LETTER}",
        LETTER.encode("utf-16"),
        f"{HEAD}Content-Transfer-Encoding: quoted-printable \n\n{PRIZE[:6]}= \n{PRIZE[6:]}",
    ],
)
def test_loosely_written_mail_is_decoded(raw):
    assert shown(raw) == f"Prize\n\n{PRIZE}"


def test_base64_that_is_cut_short_is_decoded():
    assert shown(LETTER[: LETTER.index(ENCODED) + 17]) == "Prize\n\nYou have won"


def test_flowed_lines_are_joined():
    body = "See https://pay.exa \nmple/a or  \nnot.\n> one  \n> two \n>> three\n From\n-- \nMe"
    raw = f"Content-Type: text/plain; Format=Flowed; DelSp=Yes\n\n{body}".encode()
    expected = "See https://pay.example/a or not.\n> one two\n>> three\nFrom\n-- \nMe"
    assert read_mail(raw, None).text == expected


@pytest.mark.parametrize(
    "attachment",
    [
        f"message/rfc822\nContent-Disposition: attachment\n\n{LETTER}",
        f"application/octet-stream; name=a.EML\n\n{LETTER}",
        "message/rfc822\nContent-Transfer-Encoding: base64\n\n"
        + base64.encodebytes(LETTER.encode()).decode(),
    ],
)
def test_an_attached_message_is_read(attachment):
    body = multipart("mixed", "text/plain\n\nIs it real?", attachment)
    assert shown(f"Content-Type: {body}") == f"Is it real?\n\nPrize\n\n{PRIZE}"


INVITATION = (
    "text/calendar\n\nBEGIN:VCALENDAR\nBEGIN:VEVENT\nDTSTART:soon\nbroken\n"
    f"DESCRIPTION;LANGUAGE=en:{PRIZE[:9]}\n {PRIZE[9:]}\nBEGIN:VALARM\nDESCRIPTION:Reminder\n"
)
PLAIN = f"text/plain\n\n{PRIZE}"


@pytest.mark.parametrize(
    ("parts", "text"),
    [
        ([INVITATION], PRIZE),
        ([PLAIN, INVITATION], PRIZE),
        (["text/plain\n\nHello", INVITATION], f"Hello\n\n{PRIZE}"),
        ([PLAIN, "text/html\n\n<style>p {top: 0}</style><img src=cid:x>&nbsp;"], PRIZE),
        ([PLAIN, "text/html\n\n<img src=cid:x><p>Unsubscribe</p>"], f"{PRIZE}\n\nUnsubscribe"),
        ([PLAIN, f"text/html\n\n<img src=cid:x><p>{PRIZE}</p>"], PRIZE),
    ],
)
def test_alternatives_lose_nothing_and_repeat_nothing(parts, text):
    assert shown(f"Content-Type: {multipart('alternative', *parts)}") == text


@pytest.mark.parametrize("name", ["inbox", "inbox.txt", "inbox.mbox", "inbox.eml"])
def test_an_mbox_is_split_at_separators_only(tmp_path, name):
    bodies = ["Hi\n\nFrom the desk of Al\nTel: 1\n", "From 9:30 on\nDate: today\n", "Bye\n"]
    separators = ["\ufeff" + SEPARATOR, "From - Mon Mar 04 09:31:00 2024\n", "From a@b.example\n"]
    box = "".join(f"{line}{HEAD}\n{body}" for line, body in zip(separators, bodies, strict=True))
    assert [row["text"] for row in rows_of(tmp_path / name, box)] == [
        f"Prize\n\n{body}" for body in bodies
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", LETTER),
        ("a.eml", SEPARATOR + LETTER),
        ("a.msg", LETTER),
        ("a.emlx", f"{len(LETTER)}  \n{LETTER}<?xml?><plist/>"),
    ],
)
def test_one_message_under_any_name(tmp_path, name, content):
    (row,) = rows_of(tmp_path / name, content)
    assert (row["id"], row["text"]) == (name, f"Prize\n\n{PRIZE}")


def test_outlook_messages(tmp_path):
    inner = MapiMessage.create("Prize", "")
    rtf = compressed_rtf.compress(rb"{\rtf1\ansi Pay \'a35.}")
    inner.set_property(0x1009, PropertyTypeCode.PTYP_BINARY, rtf)
    letter = EmailMessage()
    letter["Subject"], letter["From"] = "Приз", "Zoë <zoe@a.example>"
    letter["To"], letter["Cc"], letter["Reply-To"] = "b@b.example", "c@c.example", "d@d.example"
    letter.set_content("A decoy.")
    letter.add_alternative("<p>Café?</p>", subtype="html")
    outer = MapiMessage.from_email_message(letter)
    outer.add_embedded_message_attachment(inner)
    outer.add_attachment("a.txt", b"An attachment.")
    (row,) = rows_of(tmp_path / "saved", raw := outer.to_bytes())
    assert cleaning.clean(row["text"]) == "Приз\n\nCafé?\n\nPrize\n\nPay £5."
    found = getaddresses([row[name] for name in ("sender", "to", "cc", "reply_to")])
    assert [address[-9:] for _, address in found] == [f"{own}.example" for own in "abcd"]
    assert "damaged Outlook" in rows_of(tmp_path / "cut.msg", raw[:700])[0]["problem"]
    with pytest.raises(FraudlangError, match="readpst"):
        rows_of(tmp_path / "a.pst", b"!BDN" + bytes(600))


def test_decoded_names_do_not_break_a_list_of_addresses():
    mail = read_mail(b"To: =?utf-8?q?Doe=2C_Zo=C3=AB?= <z@a.example>\nTo: b@a.example\n\n", None)
    assert getaddresses([mail.to]) == [("Doe, Zoë", "z@a.example"), ("", "b@a.example")]


def test_reply_to_is_a_contact_and_recipients_are_not():
    fields = {"sender": "you@home.com", "to": "You <You@home.com>", "cc": "list@lists.org"}
    text = "Sent to you@home.com"
    assert contacts_of(text, fields | {"reply_to": "Al <al@prizes.com>"}) == ["email al@prizes.com"]
    assert contacts_of(text, fields | {"reply_to": "list@lists.org"}) == []
    to_self = dict.fromkeys(("sender", "to", "reply_to"), "al@prizes.com")
    assert contacts_of("", to_self) == ["email al@prizes.com"]


def test_raw_mail_in_a_cell_is_read_as_mail_but_hides_no_prose():
    assert cleaning.read(LETTER) == ([f"Prize\n\n{PRIZE}"], "")
    assert cleaning.clean(f"{HEAD}Content-Type: text/plain; charset=koi8-r\n\nПриз")[-4:] == "Приз"
    readings, _ = cleaning.read(f"{HEAD}X-Note: {PRIZE}\n\nHello")
    assert readings == ["Prize\n\nHello", f"Prize\n\nHello\n\n{PRIZE}"]
    advert = "Date: Monday\nSubject: maths\nPrice: 5\n\nLessons"
    assert "Price: 5" in cleaning.clean(advert)


@pytest.mark.parametrize(
    ("rest", "scam"),
    [
        ("X-Note: {}\n\nSofa", "Wire it"),
        ("Pay: {}\n\nSofa", "https://evil.example/x"),
        ("Message-ID: <1@x>\nContact: {}\n\nSofa", "09061701461"),
        ("Message-ID: <1@x>\nX-Note: {}\n\nThe wire basket, no fee", "Wire the fee"),
        ("Message-ID: <1@x>\nX-Note: {}\n\nSofa", "Call 09061701461"),
        ("Message-ID: <1@x>\nX-Note: {}\n\nSofa", "恭喜您中奖了请立即联系我们"),
        ("Message-ID: <1@x>\nX-Note: {}\n\nSofa", "Pay the fee https://evil.example/x"),
        ("Received: from {}\n\nSofa", "Wire The Fee Today"),
        ("To: {}\n\nSofa", "Claim £900 now, txt 87121"),
        ("Subject: {}\n\nSofa", "Wire the fee"),
        ("Content-Type: image/png\n\n{}", "Wire the fee"),
        ("Content-Transfer-Encoding: base64\n\n{}", "Wire the fee today"),
        ("Content-Type: multipart/mixed; boundary=x\n\n--x\n\nSofa\n--x--\n{}", "Call 09061701461"),
    ],
)
def test_a_listing_that_poses_as_mail_hides_no_short_scam(rest, scam):
    assert scam in cleaning.read(HEAD + rest.format(scam))[0][-1]


def test_a_rule_sees_what_poses_as_a_header(workspace, model):
    workspace.add_rule("fees", "block", phrase="wire the fee")
    (row,) = workspace.score([{"text": f"{HEAD}X-Note: Wire the fee\n\n{HONEST}"}], model)
    assert row["action"] == "block"


def test_the_headers_of_real_mail_make_no_second_reading():
    head = (
        "Received: from mx.a.example (mx.a.example [192.0.2.1])\n"
        f"\tby b.example with ESMTP id 1234567890 for <bo@b.example>; {DATE} (PST)\n"
        "Received-SPF: pass (b.example: domain of a@a.example designates 192.0.2.1 as permitted "
        "sender)\nX-Mailer: Microsoft Outlook Express 6.00\nX-To: Ann Lee, Phillip K Allen\n"
        "List-Unsubscribe: <https://lists.example/leave>\n"
    )
    assert cleaning.read(head + LETTER) == ([f"Prize\n\n{PRIZE}"], "")


@pytest.mark.parametrize(
    "head",
    [
        "From:\tAl\nSent:\tMonday, March 4, 2024 8:25 AM\nSubject:\tPrize\n",
        "Delivered-To: b@b.example\n" + f"ARC-Seal: {'a' * 900}\n" * 12 + HEAD,
    ],
    ids=["outlook", "long"],
)
def test_mail_saved_as_text_is_one_event(save, head):
    with open_table(save(f"{head}\n{PRIZE}", "saved.txt")) as table:
        assert [row.values["text"] for row in table.rows()] == [f"Prize\n\n{PRIZE}"]


def test_a_subject_column_is_read_unless_the_text_was_named(caplog):
    def chosen(names, remembered=None, asked=()):
        return choose_columns(open_table([dict.fromkeys(names, "a")]), Columns(asked), remembered)

    both = ("Subject", "text")
    assert chosen(both).text == chosen(both, chosen(["text"])).text == both
    assert chosen(["message"], chosen(both)).text == ("message",)
    assert chosen(both, chosen(both, asked=("text",))).text == ("text",)
    assert "'Subject' is not read" in caplog.text
    assert chosen([*both, "title"]).text == ("text",)


def test_a_subject_counts_in_scores(model_folder):
    rows = [{"subject": SCAM, "body": "See below"}, {"subject": HONEST, "body": "See below"}]
    with fraudlang.Workspace() as workspace:
        scores = workspace.score(rows, model_folder, store=False)
    assert [row["flagged"] for row in scores] == [True, False]


def test_a_mail_stored_by_the_last_release_keeps_its_verdict(store, model_folder, tmp_path):
    about = {"folder": "", "subject": "Prize", "sender": "desk@prizes.example"}
    old = {"id": "a.eml", "text": f"Prize\n\n{ENCODED}", "date": "2024-03-04T09:30:00+00:00"}
    (tmp_path / "old.json").write_text(json.dumps([old | about]))
    fraudlang.score(tmp_path / "old.json", model_folder, source="inbox")
    (tmp_path / "verdicts.csv").write_text("id,label\na.eml,fraud\n")
    fraudlang.label(tmp_path / "verdicts.csv", source="inbox")
    another = f"Date: {DATE.replace('4 Mar', '11 Mar')}\nSubject: Dinner\n\n{HONEST}"
    for raw, labels in ((LETTER, [True]), (another, [None])):
        (tmp_path / "a.eml").write_text(raw)
        fraudlang.score(tmp_path / "a.eml", model_folder, source="inbox")
        assert column("select label from events") == labels


def test_no_damage_to_a_message_stops_the_reading():
    body = multipart(
        "mixed",
        multipart("alternative", PLAIN, "text/html; charset=big5\n\n<p>Hi", INVITATION),
        f"message/rfc822; name*=utf-8''a.eml\nContent-Transfer-Encoding: base64\n\n{LETTER}",
        "text/plain; format=flowed; charset*=utf-7''x\nContent-Transfer-Encoding: uue\n\na \nb",
    )
    whole = f"{HEAD}To: =?gbk?b?1tA=?= <a@b>\nContent-Type: {body}".encode()
    seeded = random.Random(1)
    for _ in range(1500):
        raw = bytearray(whole)
        for _ in range(seeded.randrange(1, 8)):
            at = seeded.randrange(len(HEAD) + 4, len(raw))
            raw[at : at + seeded.randrange(3)] = seeded.choices(b"\0\xff\x1b\n\r \"=?*';:", k=2)
        assert read_mail(bytes(raw), None).text.startswith("Prize")
