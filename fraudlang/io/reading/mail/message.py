"""Read a message's subject and body, as a mail program would show them."""

import email
import email.policy
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from email.message import Message
from typing import NamedTuple, cast

from fraudlang.io.reading.charsets import decode_labelled, decode_page
from fraudlang.io.reading.mail.headers import Headers
from fraudlang.io.reading.mail.outlook import OLE_MARK, DamagedMessage, read_outlook
from fraudlang.io.reading.mail.parts import (
    Part,
    content,
    invitation_texts,
    literal,
    transfer_encoding,
    unflowed,
    without_files,
)

_MESSAGE_TYPES = ("message/rfc822", "message/global", "application/vnd.ms-outlook")
_CALENDAR_TYPES = ("text/calendar", "application/ics", "text/x-vcalendar")
_FEW_WORDS = 30  # as in the footer under a picture
_CHARSET = re.compile(rb'charset="?(?:utf-16\w*|unicode)"?', re.IGNORECASE)
_BLANK_LINE = re.compile(rb"\n\r?\n")
_STRAY_LINE = re.compile(rb"\n(?![!-9;-~]++:|[ \t])")
_LATE_HEADER = re.compile(rb"\n(?:content-[\w-]+|subject|mime-version):", re.IGNORECASE)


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


def read_mail(raw: bytes, encoding: str | None) -> Mail:
    """Read one message, in the Internet's format or in Outlook's."""
    return _Reader(encoding).mail(_parse(raw))


def read_decoded_mail(raw: str) -> Mail:
    """Read a message that is text already, as in a cell."""
    return _Reader(None, is_pasted=True).mail(_parse(raw.encode()))


def _parse(raw: bytes) -> Message:
    if raw.startswith(OLE_MARK):
        return read_outlook(raw)
    if raw.startswith((b"\xff\xfe", b"\xfe\xff")):  # saved by an editor, headers and all
        raw = _CHARSET.sub(b"charset=utf-8", decode_labelled(raw, None).encode())
    raw = raw.removeprefix(b"\xef\xbb\xbf").lstrip()
    # Python would take a badly folded line for the body, with all the headers after it.
    end = found.start() if (found := _BLANK_LINE.search(raw)) else 0
    last = max((header.start() for header in _LATE_HEADER.finditer(raw, 0, end)), default=0)
    raw = _STRAY_LINE.sub(b"\n ", raw[:last]) + raw[last:]
    # The older policy leaves headers unparsed, so that no malformed one can stop a file.
    return email.message_from_bytes(raw, Part, policy=email.policy.compat32)


@dataclass
class _Reader:
    encoding: str | None
    is_pasted: bool = False
    invitations: list[str] = field(default_factory=list)

    def mail(self, message: Message) -> Mail:
        label = next(filter(None, map(Message.get_content_charset, message.walk())), None)
        headers = Headers(message, label, self.encoding)
        subject = headers.text("subject")
        texts = [literal(subject), *self._shown(message)]
        known = words_of(" ".join(texts)) if self.invitations else set()
        for text in self.invitations:  # which a body often repeats
            if is_new(text, known):
                texts.append(text)
                known |= words_of(text)
        return Mail(
            headers.text("message-id").strip("<>"),
            "\n\n".join(filter(None, texts)),
            subject,
            headers.addresses("from"),
            headers.date(),
            headers.addresses("to"),
            headers.addresses("cc"),
            headers.addresses("reply-to"),
            headers.text("return-path").strip("<>"),
        )

    def _shown(self, part: Message) -> Iterator[str]:
        kind, name = part.get_content_type(), (part.get_filename() or "").lower()
        inner = cast(list[Message], part.get_payload()) if part.is_multipart() else []
        if kind in _MESSAGE_TYPES or (name.endswith((".eml", ".msg")) and not inner):
            yield self._attached(part, inner)
        elif kind in _CALENDAR_TYPES or name.endswith(".ics"):
            self.invitations += invitation_texts(self._text(part))
        elif kind == "multipart/alternative" and inner:
            yield from self._richest(inner)
        elif inner:
            yield from (text for child in inner for text in self._shown(child))
        elif part.get_content_disposition() == "attachment":
            return
        elif kind.startswith("text/plain") and "content-type" in part:
            text = without_files(self._text(part))
            if str(part.get_param("format")).lower() == "flowed":
                text = unflowed(text, delete_space=str(part.get_param("delsp")).lower() == "yes")
            yield literal(text)
        # A multipart with no boundary is all one text.
        elif kind.startswith(("text/plain", "text/html", "multipart/")):
            yield without_files(self._text(part))

    def _attached(self, part: Message, inner: list[Message]) -> str:
        reader = replace(self, invitations=[])
        if inner and (inner[0].keys() or transfer_encoding(part) != "base64"):
            return reader.mail(inner[0]).text
        reader.is_pasted &= not transfer_encoding(part)
        try:
            return reader.mail(_parse(content(part))).text
        except DamagedMessage:  # like any other attachment that does not open
            return ""

    def _richest(self, alternatives: list[Message]) -> list[str]:
        """Take the last that shows anything, and an earlier one if that is little but pictures."""
        shown = [texts for part in alternatives if "".join(texts := [*self._shown(part)]).strip()]
        if len(shown) < 2:
            return shown[0] if shown else []
        from selectolax.lexbor import LexborHTMLParser

        page = LexborHTMLParser(markup := "".join(shown[-1]))
        page.strip_tags(["head", "style", "script"])
        seen = page.text(separator=" ")
        if not re.search(r"\w", seen):
            return shown[-2] + shown[-1] * ("href" in markup.lower())
        is_pictures = len(seen.split()) < _FEW_WORDS and page.css_first("img") is not None
        if is_pictures and is_new("".join(shown[-2]), words_of(markup)):
            return shown[-2] + shown[-1]
        return shown[-1]

    def _text(self, part: Message) -> str:
        data, label = content(part), part.get_content_charset()
        if self.is_pasted and not data.isascii() and not transfer_encoding(part):
            return data.decode(errors="replace")
        decode = decode_page if part.get_content_type() == "text/html" else decode_labelled
        return decode(data, label, self.encoding)


def words_of(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


def is_new(text: str, known: set[str]) -> bool:
    """Tell whether over a third of a text's words are not among the known ones."""
    words = words_of(re.sub(r"<[^<>]*+>", " ", text))
    return 3 * len(words - known) > len(words)
