"""Recognise mail by its headers, and decode them."""

import re
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from email.utils import parsedate_to_datetime, quote

from fraudlang.io.reading.charsets import decode_labelled

_FIELDS = re.compile(r"\ufeff?\s*+(?:From .*+\n)?((?:[!-9;-~]++:.*+(?:\n[ \t].*+)*+\n){2,}+)")
_BY_PROGRAMS = {"message-id", "received", "mime-version", "return-path", "content-type"}
_BY_PROGRAMS |= {"delivered-to", "authentication-results", "dkim-signature", "arc-seal"}
_BY_PEOPLE = {"from", "to", "cc", "subject", "date", "sent", "reply-to"}
_WORD = r"=\?[\w*.:-]++\?[bq]\?[ ->@-~]*+\?="
_WORDS = re.compile(rf"{_WORD}(?:\s*+{_WORD})*+", re.IGNORECASE)
_QUOTED_OR_WORDS = re.compile(rf'"(?:[^"\\]|\\.)*+"?|{_WORDS.pattern}', re.IGNORECASE)


def header_names(start: str) -> set[str]:
    """Name the headers that a text starts with, if there are at least two."""
    found = _FIELDS.match(start)
    return set(re.findall(r"^([!-9;-~]+):", found[1].lower(), re.MULTILINE)) if found else set()


def is_mail(start: str) -> bool:
    """Tell whether a text starts with headers that only mail has."""
    names = header_names(start)
    typed, added = len(names & _BY_PEOPLE), len(names & _BY_PROGRAMS)
    return added >= 2 or (typed + added >= 3 and (added > 0 or "from" in names))


def has_program_headers(start: str) -> bool:
    """Tell whether a text starts with a header that no person would type."""
    return bool(header_names(start) & _BY_PROGRAMS)


class Headers:
    """The headers of a message. Raw bytes in them are read by `label`, or else by `encoding`."""

    def __init__(self, message: Message, label: str | None, encoding: str | None) -> None:
        self._message, self._label, self._encoding = message, label, encoding

    def text(self, name: str) -> str:
        """Decode the first header of a name."""
        return _one_line(_WORDS.sub(self._decoded, next(iter(self._values(name)), "")))

    def addresses(self, name: str) -> str:
        """Decode all the headers of a name, so that they still parse as a list of addresses."""
        value = ", ".join(filter(None, self._values(name)))
        if "@" not in _WORDS.sub("", value):  # the address was encoded along with the name
            return _one_line(_WORDS.sub(self._decoded, value))
        return _one_line(_QUOTED_OR_WORDS.sub(self._display_name, value))

    def date(self) -> str:
        """Give ISO 8601, or a blank, since a sender may write anything there."""
        try:
            return parsedate_to_datetime(self.text("date")).isoformat()
        except ValueError, OverflowError:
            return ""

    def _values(self, name: str) -> list[str]:
        values = [value for header, value in self._message.raw_items() if header.lower() == name]
        return [_one_line(self._unescaped(value)) for value in values]

    def _unescaped(self, value: str) -> str:
        if value.isascii() and "\x1b" not in value:
            return value
        raw = value.encode(errors="surrogateescape")
        # Headers may be UTF-8, whatever the body is.
        is_utf8 = "\x1b" not in value and "\ufffd" not in raw.decode(errors="replace")
        return raw.decode() if is_utf8 else decode_labelled(raw, self._label, self._encoding)

    def _decoded(self, words: re.Match[str]) -> str:
        try:
            pieces = decode_header(words[0])
        except HeaderParseError:
            return words[0]
        return "".join(
            piece
            if isinstance(piece, str)
            else decode_labelled(piece, (label or "").partition("*")[0], self._encoding)
            for piece, label in pieces
        )

    def _display_name(self, found: re.Match[str]) -> str:
        if found[0].startswith('"'):
            return _WORDS.sub(lambda words: quote(self._decoded(words)), found[0])
        return quoted_name(self._decoded(found))


def quoted_name(name: str) -> str:
    """Put a display name in quotes, if it has a character that would break a list of addresses."""
    return f'"{quote(name)}"' if re.search(r'[][()<>@,:;\\"]', name) else name


def _one_line(value: str) -> str:
    return " ".join(value.split())
