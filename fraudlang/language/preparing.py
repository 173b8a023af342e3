"""From a description to the text that is parsed, or to the reason why there is none."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from fraudlang.batches import in_batches, on_all_cores
from fraudlang.errors import FraudlangError
from fraudlang.language.cleaning import read
from fraudlang.language.disguise import unmask
from fraudlang.language.parsing.parse import Parse
from fraudlang.language.parsing.parser import Parser
from fraudlang.language.pretrained.encoder import Encoder
from fraudlang.progress import advance

OK = "ok"
LONGEST_TEXT = 2_000_000
_LONGEST_MARKUP = 20_000_000


class Prepared(NamedTuple):
    text: str  # what a reader most likely sees; empty unless the status is `OK`
    status: str
    others: tuple[str, ...] = ()  # what a reader may see instead
    hidden: str = ""  # the start of any text that is hidden to deceive

    @property
    def readings(self) -> tuple[str, ...]:
        return self.text, *self.others


def prepare(description: str) -> Prepared:
    if len(description) > _LONGEST_MARKUP:
        return Prepared("", f"too long: over {_LONGEST_MARKUP:,} characters with its markup")
    readings, hidden = read(description)
    texts: list[str] = []
    room = 2 * LONGEST_TEXT  # for all readings together
    for reading in readings:
        text = unicodedata.normalize("NFC", reading)
        if len(text) > LONGEST_TEXT and not texts:
            return Prepared("", f"too long: over {LONGEST_TEXT:,} characters")
        if unmask(text := text[: min(room, LONGEST_TEXT)]).text.strip():
            texts.append(text)
            room -= len(text)
    return Prepared(texts[0], OK, tuple(texts[1:]), hidden) if texts else Prepared("", "no text")


def with_hidden(parse: Parse | None, prepared: Prepared) -> Parse | None:
    """Add the hidden text to a copy of the parse, which other descriptions may share."""
    return replace(parse, hidden=prepared.hidden) if parse and prepared.hidden else parse


def parse_each_once(
    texts: Iterable[str], parser: Parser, encoder: Encoder | None = None
) -> dict[str, Parse]:
    """Parse each distinct text that is not empty."""
    distinct = [text for text in dict.fromkeys(texts) if text]
    parses = parser.parse(distinct) if distinct else []
    return dict(zip(distinct, encoder.encode(parses) if encoder else parses, strict=True))


def parse_all(texts: Sequence[str], parser: Parser, encoder: Encoder | None) -> list[Parse | None]:
    """Parse a whole corpus of cleaned texts on all cores."""
    parses: dict[str, Parse] = {}
    distinct = dict.fromkeys(texts)
    batches = in_batches(distinct, len)
    for batch in on_all_cores(lambda some: parse_each_once(some, parser, encoder), batches):
        parses |= batch
        advance("Parsing", len(parses) / len(distinct))
    return [parses.get(text) for text in texts]


def as_texts(texts: Iterable[object]) -> Iterator[str]:
    if isinstance(texts, str) or getattr(texts, "ndim", 1) != 1:
        raise FraudlangError("Give a list of texts, or one column of a table.")
    for text in texts:
        if (cell := as_text(text)) and not isinstance(text, str):
            raise FraudlangError(f"Texts must be strings, not {type(text).__name__}.")
        yield cell


def as_text(value: object) -> str:
    """Take None and NaN, as pandas gives for a blank cell, to be empty."""
    is_blank = not isinstance(value, str) and str(value) in ("None", "nan", "<NA>", "NaT")
    return "" if is_blank else str(value)
