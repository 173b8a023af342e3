"""Put a trait into words, with the phrase in which a text shows it."""

import re
from typing import NamedTuple

from fraudlang.language.parsing.parse import Parse
from fraudlang.language.parsing.scheme import RELATIONS, TAGS
from fraudlang.linking.templates import PLACES, Template
from fraudlang.linking.traits import (
    KEEPS_IN_GRAMMAR,
    LONGEST_WORD,
    VIEWS,
    gap_before,
    hash_of,
    letter_runs,
)

_CONTEXT = 3  # words either side
_LONGEST_EXAMPLE = 160


class Habit(NamedTuple):
    kind: str
    habit: str
    weight: float  # its part of the writer's score
    writer_share: float | None  # of the writer's known texts that show it
    others_share: float | None
    example: str
    known_row: int
    known_example: str
    row: int = 0  # which of the account's texts the example is from


def describe(template: Template, trait: int, parse: Parse, place: int) -> str:
    """Write a trait as the pattern that a person would recognise."""
    if template.form == "letters":
        runs = dict(letter_runs(template, parse, place))
        run = runs.get(hash_of(trait), parse.words[place])
        return re.sub("^\n+", "^", run).replace("\n", "¶").replace(" ", "␣")
    places = _places(template, parse, place)
    words = [
        _seen(parse, at, view) for at, view in zip(places[::-1], template.views[::-1], strict=False)
    ][::-1]
    if template.form == "arc":
        relation = RELATIONS[parse.relations[place]]
        return f"{words[-1]} as {relation}" + (f" of {words[0]}" if len(words) > 1 else "")
    where = f" (at the {template.where})" if template.where in PLACES else ""
    if template.form == "spacing":
        spaced = (gap_before(parse, at) + word for at, word in zip(places, words, strict=True))
        return "".join(spaced).lstrip().replace("\n", "¶") + where
    start = "^ " if len(words) < len(template.views) else ""
    return start + " ".join(words) + where


def example(template: Template, parse: Parse, place: int) -> str:
    """Quote the words around the place at which a text shows a trait."""
    places = _places(template, parse, place)
    words = range(max(0, min(places) - _CONTEXT), min(len(parse.words), max(places) + _CONTEXT + 1))
    start, end = parse.span(words)
    if end - start > _LONGEST_EXAMPLE:
        start = max(start, parse.starts[place] - _LONGEST_EXAMPLE // 2)
    return " ".join(parse.text[start : min(end, start + _LONGEST_EXAMPLE)].split())


def _places(template: Template, parse: Parse, place: int) -> list[int]:
    if template.form == "letters":
        return [place]
    if template.form == "arc":
        return [place] if parse.heads[place] < 0 else [int(parse.heads[place]), place]
    starts = parse.sentence_starts
    first = 0 if template.form == "spacing" else starts[starts.searchsorted(place, "right") - 1]
    return list(range(max(first, place + 1 - len(template.views)), place + 1))


def _seen(parse: Parse, place: int, view: str) -> str:
    word, tag = parse.words[place][:LONGEST_WORD], parse.tags[place]
    if view == "grammar":
        return VIEWS["word"](word) if KEEPS_IN_GRAMMAR[tag] else TAGS[tag]
    return VIEWS[view](word)
