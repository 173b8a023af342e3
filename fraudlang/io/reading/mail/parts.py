"""Decode one part of a message: transfer encodings, flowed lines and invitations."""

import re
from collections.abc import Iterator
from contextlib import suppress
from email.errors import InvalidBase64LengthDefect
from email.message import Message
from typing import Any

from fraudlang.io.reading.charsets import decode_labelled

_UUENCODED_FILE = re.compile(r"^begin [0-7]{3} .+\n(?>[ -`]*+\r?\n)++end\r?$", re.MULTILINE)
# All but links, which senders put in plain mail for the programs that follow them.
_TAG_START = re.compile(r"<(?!a\s+href|/a>)(?=!|/?[a-z][a-z0-9]*+[\s/>])", re.IGNORECASE)
_TRANSFER_ENCODING = re.compile(r"base64|quoted-printable|uue(?:ncode)?")
_SHOWN_OF_AN_EVENT = ("SUMMARY", "LOCATION", "DESCRIPTION", "COMMENT", "URL")


class Part(Message):
    """A message whose malformed parameters, such as a file name, count as absent."""

    def get_param(self, param: str, failobj: Any = None, *others: Any, **named: Any) -> Any:
        try:
            value = super().get_param(param, failobj, *others, **named)
        except TypeError, ValueError:
            return failobj
        if isinstance(value, tuple):  # Python would trust the sender's name for a codec
            return decode_labelled(value[2].encode("latin-1", "replace"), value[0])
        return value


def transfer_encoding(part: Message) -> str | None:
    """Name a part's encoding, whatever spaces, quotes and comments surround the name."""
    found = _TRANSFER_ENCODING.search(str(part.get("content-transfer-encoding", "")).lower())
    return found[0] if found else None


def content(part: Message) -> bytes:
    """Undo the transfer encoding."""
    name = transfer_encoding(part)
    plain = Message()
    if part.is_multipart():  # an encoded message, whose lines the parser took for a body
        inner = part.get_payload(0)
        assert isinstance(inner, Message)
        data = inner.get_payload(decode=True) or b""
    else:
        del part["content-transfer-encoding"]
        data = part.get_payload(decode=True)
        part["content-transfer-encoding"] = name or "8bit"
    assert isinstance(data, bytes)
    if name is None:
        return data
    if name == "quoted-printable":
        data = re.sub(rb"=[ \t]++(?=\r?\n)", b"=", data)
    elif name == "base64":  # a list's footer may follow the padding
        data = re.split(rb"(?<==)\s*\n[-_]{2}", data, maxsplit=1)[0]
    plain["content-transfer-encoding"] = "uuencode" if name == "uue" else name
    plain.set_payload(data)
    decoded = plain.get_payload(decode=True)
    if any(isinstance(defect, InvalidBase64LengthDefect) for defect in plain.defects):
        plain.set_payload(re.sub(rb"[^A-Za-z0-9+/]", b"", data)[:-1])  # it was cut short
        decoded = plain.get_payload(decode=True)
    assert isinstance(decoded, bytes)
    return decoded


def without_files(text: str) -> str:
    return _UUENCODED_FILE.sub("", text)


def literal(text: str) -> str:
    """Escape markup, which a mail program shows as it is in plain text."""
    return _TAG_START.sub("&lt;", text)


def unflowed(text: str, *, delete_space: bool) -> str:
    """Join the lines of `format=flowed` (RFC 3676) into the paragraphs that were typed."""
    pieces: list[str] = []
    open_quote = None  # the quote marks of a paragraph that goes on
    for line in re.split(r"\r?\n", text):
        words = line.lstrip(">")
        quote, words = line[: len(line) - len(words)], words.removeprefix(" ")
        if quote != open_quote or words == "-- " or not words:
            pieces.append("\n" + (line.removesuffix(words) if quote else ""))
        flows = words.endswith(" ") and words != "-- "
        pieces.append(words[:-1] if flows and delete_space else words)
        open_quote = quote if flows else None
    return "".join(pieces)[1:]


def invitation_texts(calendar: str) -> Iterator[str]:
    """Give what is shown of each event in an iCalendar file, as text or HTML."""
    from icalendar.parser import Contentlines

    is_alarm = False
    # By lines, so that a malformed date or a missing end loses no text.
    for line in filter(None, Contentlines.from_ical(calendar)):
        with suppress(ValueError):
            name, _, value = line.parts()
            if value.upper() == "VALARM":
                is_alarm = name.upper() == "BEGIN"
            elif name.upper() == "X-ALT-DESC":
                yield value
            elif name.upper() in _SHOWN_OF_AN_EVENT and not is_alarm:
                yield literal(value)
