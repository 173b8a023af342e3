"""Mail as events: the subject and the body that a mail program would show."""

import email
import email.errors
import email.policy
import re
from collections.abc import Iterator
from email.header import decode_header
from email.message import Message
from email.utils import parsedate_to_datetime
from typing import IO, NamedTuple

LARGEST_MESSAGE = 64 * 2**20
_HEADERS = re.compile(rb"(?:From \S+ .*\r?\n)?(?:[A-Za-z][\w-]*:.*\r?\n(?:[ \t].*\r?\n)*){2}")
_QUOTED_FROM = re.compile(rb"^>(>*From )", re.MULTILINE)
_UUENCODED_FILE = re.compile(r"^begin [0-7]{3} .+\n(?>[ -`]*+\r?\n)++end\r?$", re.MULTILINE)
# All but links, which senders put in plain mail for the programs that follow them.
_TAG_START = re.compile(r"<(?!a\s+href|/a>)(?=!|/?[a-z][a-z0-9]*+[\s/>])", re.IGNORECASE)
# As in every mail program and browser, these labels stand for their superset.
_SUPERSETS = {"iso-8859-1": "windows-1252", "gb2312": "gb18030", "ks_c_5601-1987": "cp949"}


class Mail(NamedTuple):
    message_id: str
    text: str
    subject: str
    sender: str
    date: str
    to: str
    cc: str
    reply_to: str
    return_path: str


def looks_like_mail(start: bytes) -> bool:
    return bool(_HEADERS.match(start))


def read_mail(raw: bytes, encoding: str | None) -> Mail:
    # The older policy leaves headers unparsed, so that no malformed one can stop a file.
    message = email.message_from_bytes(raw, policy=email.policy.compat32)
    message_id, subject, sender, date = (
        _header(message, name, encoding) for name in ("message-id", "subject", "from", "date")
    )
    text = "\n\n".join(filter(None, [_literal(subject), *_shown_parts(message, encoding)]))
    to, cc, reply_to, path = (
        _header(message, name, encoding) for name in ("to", "cc", "reply-to", "return-path")
    )
    return Mail(
        message_id.strip("<>"),
        text,
        subject,
        sender,
        _iso(date),
        to,
        cc,
        reply_to,
        path.strip("<>"),
    )


def split_mbox(stream: IO[bytes]) -> Iterator[bytes]:
    """Each message, cut a little past the limit."""
    lines: list[bytes] = []
    size, after_blank = 0, True
    while line := stream.readline(LARGEST_MESSAGE):
        if line.startswith(b"From ") and after_blank and lines:
            yield _QUOTED_FROM.sub(rb"\1", b"".join(lines))
            lines, size = [], 0
        if size <= LARGEST_MESSAGE:
            lines.append(line)
        size, after_blank = size + len(line), not line.strip()
    if lines:
        yield _QUOTED_FROM.sub(rb"\1", b"".join(lines))


def decode_labelled(data: bytes, label: str | None, encoding: str | None, *, html: bool) -> str:
    """Text by the charset that it declares. `encoding` is for text that declares none."""
    from bs4.dammit import EncodingDetector, UnicodeDammit

    if html and not label:
        label = EncodingDetector.find_declared_encoding(data, is_html=True)
    declared = [_SUPERSETS.get(label, label)] if label else []
    others = [*filter(None, [encoding]), "utf-8", "windows-1252"]
    return UnicodeDammit(data, declared, user_encodings=others).unicode_markup or ""


def _shown_parts(part: Message, encoding: str | None) -> Iterator[str]:
    if part.get_content_disposition() == "attachment":
        return
    if part.is_multipart():
        inner = [own for own in part.get_payload() if isinstance(own, Message)]
        shown = [list(_shown_parts(own, encoding)) for own in inner]
        if part.get_content_subtype() == "alternative":  # the last is the richest
            shown = [own for own in shown if "".join(own).strip()][-1:]
        yield from (text for own in shown for text in own)
    # A multipart with no boundary is all one text.
    elif part.get_content_type().startswith(("text/plain", "text/html", "multipart/")):
        data = part.get_payload(decode=True)
        assert isinstance(data, bytes)
        is_html = part.get_content_type() == "text/html"
        text = decode_labelled(data, part.get_content_charset(), encoding, html=is_html)
        text = _UUENCODED_FILE.sub("", text)
        is_plain = "content-type" in part and part.get_content_type() == "text/plain"
        yield _literal(text) if is_plain else text


def _literal(text: str) -> str:
    """A mail program shows markup in plain text as it is, so cleaning must not take it away."""
    return _TAG_START.sub("&lt;", text)


def _header(message: Message, name: str, encoding: str | None) -> str:
    value = message.get(name, "")
    try:
        pieces = decode_header(value)
    except email.errors.HeaderParseError:
        pieces = [(str(value), None)]
    texts = (
        piece if isinstance(piece, str) else decode_labelled(piece, label, encoding, html=False)
        for piece, label in pieces
    )
    return " ".join("".join(texts).split())


def _iso(date: str) -> str:
    """Blank where it cannot be read, since a sender may write anything there."""
    try:
        return parsedate_to_datetime(date).isoformat()
    except ValueError, OverflowError:
        return ""
