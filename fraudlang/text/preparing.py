"""From a description to the text that is parsed, or to the reason why there is none."""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from fraudlang.text.cleaning import clean
from fraudlang.text.disguise import unmask
from fraudlang.text.parsing.parse import Parse
from fraudlang.text.parsing.parser import Parser

OK = "ok"
LONGEST_TEXT = 2_000_000


class Prepared(NamedTuple):
    text: str  # empty unless the status is `OK`
    status: str


def prepare(description: str) -> Prepared:
    text = unicodedata.normalize("NFC", clean(description))
    if len(text) > LONGEST_TEXT:
        return Prepared("", f"too long: over {LONGEST_TEXT:,} characters")
    if not unmask(text).text.strip():
        return Prepared("", "no text")
    return Prepared(text, OK)


def parse_each_once(texts: Sequence[str], parser: Parser) -> dict[str, Parse]:
    """The parse of each distinct text that is not empty."""
    distinct = [text for text in dict.fromkeys(texts) if text]
    return dict(zip(distinct, parser.parse(distinct), strict=True)) if distinct else {}
