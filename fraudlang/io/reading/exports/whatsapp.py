"""Read the chats that WhatsApp exports, from Android and from iOS."""

import re
from collections.abc import Iterator
from typing import IO

from fraudlang.io.reading.records import Contents, Record, Rereadable

_WHEN = r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4},? \d\d?[:.]\d\d(?:[:.]\d\d)?(?:\s?[AaPp]\.?\s?[Mm]\.?)?"
START = re.compile(rf"\u200e?(?:\[({_WHEN})\] |({_WHEN}) - )(?:([^:\n]{{1,80}}): )?")
_DIRECTION_MARKS = dict.fromkeys(map(ord, "\u200e\u202a\u202c"))


def read_whatsapp(text: IO[str], name: str) -> Contents:
    """Read a row for each message. A notice from WhatsApp itself has no sender."""

    def records() -> Iterator[Record]:
        text.seek(0)
        about: list[str] = []
        lines: list[str] = []
        for line in text:
            if found := START.match(line):
                if about:
                    yield [*about, "".join(lines).strip()], None
                when = " ".join((found[1] or found[2]).split())
                about, lines = [when, (found[3] or "").translate(_DIRECTION_MARKS)], []
            lines.append(line[found.end() if found else 0 :].rstrip("\r\n") + "\n")
        yield [*about, "".join(lines).strip()], None

    return Contents(["date", "sender", "text"], Rereadable(records))
