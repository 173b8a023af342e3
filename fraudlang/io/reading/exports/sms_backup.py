"""Read the XML of Android's SMS Backup & Restore."""

import re
from collections.abc import Iterator
from typing import IO
from xml.etree.ElementTree import Element, ParseError, XMLPullParser

from fraudlang.errors import FraudlangError
from fraudlang.io.reading.cells import join_surrogate_entities
from fraudlang.io.reading.records import Contents, Record, Rereadable

START = re.compile(r"\s*(?:<\?[^>]*>\s*|<!--(?>(?s:.*?)-->)\s*)*<smses[\s>]")
# The app writes these, which XML forbids: control characters, and halves of emoji.
_FORBIDDEN = re.compile(r"&#(?:[0-8]|1[124-9]|2\d|3[01]|5[56]\d{3}|57[0-3]\d\d);")
_DIRECTIONS = {"1": "received", "2": "sent"}


def read_sms_backup(text: IO[str], name: str) -> Contents:
    def records() -> Iterator[Record]:
        text.seek(0)
        parser: XMLPullParser = XMLPullParser()
        try:
            for line in text:
                parser.feed(_FORBIDDEN.sub(_allowed, join_surrogate_entities(line)))
                yield from _messages(parser)
            parser.close()
            yield from _messages(parser)
        except ParseError as error:
            raise FraudlangError(
                f"Cannot read {name} as a backup of SMS: {error}. Make the backup again."
            ) from error

    return Contents(["address", "date", "direction", "text"], Rereadable(records))


def _allowed(entity: re.Match[str]) -> str:
    code = int(entity[0][2:-1])
    return "" if code < 32 or 0xD800 <= code <= 0xDFFF else entity[0]


def _messages(parser: XMLPullParser) -> Iterator[Record]:
    for *_, element in parser.read_events():
        if isinstance(element, Element) and element.tag in ("sms", "mms"):
            parts = element.iterfind("parts/part[@ct='text/plain']")
            body = element.get("body") or "\n".join(part.get("text", "") for part in parts)
            box = element.get("type") or element.get("msg_box", "")
            about = element.get("address", ""), element.get("date", "")
            yield [*about, _DIRECTIONS.get(box, ""), body], None
            element.clear()
