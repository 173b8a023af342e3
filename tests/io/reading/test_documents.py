import gzip
import mailbox
import tarfile
from email.message import EmailMessage

import pytest

import fraudlang
from fraudlang import FraudlangError
from fraudlang.io.reading.tables import open_table
from fraudlang.language.preparing import prepare
from tests.listings import HONEST, SCAM, column


def read(path, **options):
    with open_table(path, **options) as table:
        return [row.values | {"problem": row.problem} for row in table.rows()]


def letter(number=1):
    message = EmailMessage()
    message["Subject"], message["From"] = "Café prize", "Zoë <zoe@example.com>"
    message["Date"], message["Message-ID"] = "Mon, 4 Mar 2024 09:30:00 +0100", f"<{number}@x>"
    message.set_content("A decoy for filters.")
    page = "<html><head><title>No</title></head><p>Pay £5.</p>\n\nFrom <b>us</b><script>x</script>"
    message.add_alternative(page, subtype="html", charset="iso-8859-1", cte="8bit")
    message.add_attachment("An attachment.", filename="a.txt")
    return message


@pytest.mark.parametrize("form", ["eml", "mbox", "mbox.gz", "maildir"])
def test_mail_gives_its_subject_and_what_a_reader_sees(tmp_path, form):
    path = tmp_path / "inbox"
    if form == "eml":
        (path := tmp_path / "a.eml").write_bytes(letter().as_bytes())
    else:
        box = (mailbox.Maildir if form == "maildir" else mailbox.mbox)(path)
        box.add(letter(1)), box.add(letter(2)), box.close()
    if form == "mbox.gz":
        path.write_bytes(gzip.compress(path.read_bytes()))
    rows = read(path)
    assert len({row["id"] for row in rows}) == (1 if form == "eml" else 2)
    for row in rows:
        assert prepare(row["text"]).text == "Café prize\n\nPay £5.\n\nFrom us"
        assert (row["sender"], row["date"]) == (
            "Zoë <zoe@example.com>",
            "2024-03-04T09:30:00+01:00",
        )


@pytest.mark.parametrize(
    ("label", "codec"),
    [
        ("", "utf-8"),
        ("", "cp1252"),
        ("us-ascii", "cp1252"),
        ("iso-8859-1", "cp1252"),
        ("x", "utf-8"),
    ],
)
def test_mail_with_a_missing_or_loose_charset(tmp_path, label, codec):
    kind = f"Content-Type: text/plain; charset={label}\n" if label else ""
    (tmp_path / "a.eml").write_bytes(f"Subject: café\nDate: soon\n{kind}\nIt’s £5".encode(codec))
    (row,) = read(tmp_path / "a.eml")
    assert (row["text"], row["date"]) == ("café\n\nIt’s £5", "")


@pytest.mark.parametrize(
    ("kind", "body", "shown"),
    [
        ("plain", "<div hidden>Pay\n<!-- now --></div>", "<div hidden>Pay\n<!-- now --></div>"),
        ("plain", '<a href="https://x.example">Pay</a>', "Pay (https://x.example)"),
        ("plain", "Pay.\nbegin 644 a.txt\n#0V%T\n`\nend\nNow.", "Pay.\n\nNow."),
        ("html", '<meta charset="koi8-r">Привет<br>Pay', "Привет\n\nPay"),
    ],
)
def test_mail_shows_the_markup_of_plain_text_and_no_inline_file(tmp_path, kind, body, shown):
    message = f"Subject: On <script>\nContent-Type: text/{kind}\n\n{body}"
    (tmp_path / "a.eml").write_bytes(message.encode("koi8-r"))
    assert prepare(read(tmp_path / "a.eml")[0]["text"]).text == f"On <script>\n\n{shown}"


def test_a_folder_of_documents(tmp_path):
    (tmp_path / "spam").mkdir()
    (tmp_path / "spam/a.TXT").write_text("One,\ntwo", "utf-8-sig")
    (tmp_path / "b.html").write_bytes('<meta charset="koi8-r"><p>Привет'.encode("koi8-r"))
    (tmp_path / "c.txt").write_text("café", "cp1252")
    for other in (".DS_Store", "d.png"):
        (tmp_path / other).write_bytes(b"\x89PNG")
    page, undecoded, text = read(tmp_path)
    assert prepare(page["text"]).text == "Привет"
    assert "--encoding" in undecoded["problem"]
    assert (text["id"], text["folder"], text["text"]) == ("spam/a.TXT", "spam", "One,\ntwo")
    assert read(tmp_path, encoding="cp1252")[1]["text"] == "café"


def test_folders_are_labels_and_a_source(store, tmp_path):
    for folder, text in (("spam", SCAM), ("ham", HONEST)):
        (tmp_path / "mail" / folder).mkdir(parents=True)
        for number in range(3):
            (tmp_path / "mail" / folder / f"{number}.txt").write_text(text)
    fraudlang.train(tmp_path / "mail", tmp_path / "m", label="folder")
    assert column("select source from events where label") == ["mail"] * 3


def test_an_archive_or_a_folder_with_no_documents_says_what_to_do(tmp_path):
    with tarfile.open(tmp_path / "a.tar.gz", "w:gz") as archive:
        archive.add(__file__, "a.txt")
    with pytest.raises(FraudlangError, match="Unpack it"):
        read(tmp_path / "a.tar.gz")
    with pytest.raises(FraudlangError, match="no .txt"):
        read(tmp_path)
