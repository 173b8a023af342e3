"""Cut text into pieces of bounded length that no sentence crosses."""

import re
from collections.abc import Iterator

from fraudlang.language.parsing.parse import Span

LONGEST_PIECE = 2_000
# A line this short was ended on purpose, as in a list or a signature, and not by wrapping.
_SHORT_LINE = 40
_LINE = re.compile(r"\S(?:[^\n]*\S)?")
# Four letters before the stop, so that `Mr.` and initials are passed over.
_LAST_SENTENCE_END = re.compile(r".*(?:\w{4}[.!?][\"')]?\s|[。！？])", re.DOTALL)
_LAST_SPACE = re.compile(r".*\s", re.DOTALL)


def pieces(text: str) -> Iterator[Span]:
    """Cut a text into non-blank spans that together hold every visible character."""
    for start, end in _blocks(text):
        while end - start > LONGEST_PIECE:
            cut = _best_cut(text, start + LONGEST_PIECE // 2, start + LONGEST_PIECE)
            if not text[start:cut].isspace():
                yield start, cut
            start = cut
        yield start, end


def _blocks(text: str) -> Iterator[Span]:
    block_start = line_start = line_end = -1
    for line in _LINE.finditer(text):
        start = line.start()
        if block_start < 0:
            block_start = start
        elif text.count("\n", line_end, start) > 1 or (
            line_end - line_start < _SHORT_LINE and not text[start].islower()
        ):
            yield block_start, line_end
            block_start = start
        line_start, line_end = start, line.end()
    if block_start >= 0:
        yield block_start, line_end


def _best_cut(text: str, earliest: int, latest: int) -> int:
    for boundary in (_LAST_SENTENCE_END, _LAST_SPACE):
        if found := boundary.match(text, earliest, latest):
            return found.end()
    return latest
