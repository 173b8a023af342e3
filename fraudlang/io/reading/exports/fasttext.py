"""Read fastText's training files: a text on each line, with its `__label__spam`."""

import re
from collections.abc import Iterator
from typing import IO

from fraudlang.io.reading.records import Contents, Record, Rereadable

START = re.compile(r"\s*(?:__label__|[^\r\n]*[ \t]__label__\S+[ \t]*(?:[\r\n]|\Z))")
_LABEL = re.compile(r"(?<!\S)__label__([^\s,]+)(?: ?,)?")


def read_fasttext(text: IO[str], name: str) -> Contents:
    def records() -> Iterator[Record]:
        text.seek(0)
        for line in filter(str.strip, text):
            yield [" ".join(_LABEL.findall(line)), _LABEL.sub("", line).strip()], None

    return Contents(["label", "text"], Rereadable(records))
