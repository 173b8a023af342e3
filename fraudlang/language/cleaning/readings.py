"""Join a page's pieces into each text that a reader may see, and find what it hides."""

import re
from collections.abc import Iterator

from fraudlang.language.cleaning.characters import in_each_order, tidy
from fraudlang.language.cleaning.markup import Markup
from fraudlang.language.cleaning.pieces import Piece, pieces_by_screen
from fraudlang.language.cleaning.visibility import Seen

# The distinct texts, the likeliest first, and the start of any text that is hidden to deceive.
Readings = tuple[list[str], str]

_LONGEST_PREHEADER = 250  # letters and digits, as are the next two
_LEAST_PADDING = 30
_LEAST_SHARE = 0.25  # of what is shown
_MOST_READINGS = 8
_FEW = 0.05  # of the words
_EXCERPT = 200
_NOT_LETTERS = re.compile(r"[\W_]+")


def readings_of(markups: list[Markup]) -> Readings:
    texts: dict[str, None] = {}
    hidden = ""
    for markup in markups:
        screens = pieces_by_screen(markup)
        for pieces in screens:
            for text in dict.fromkeys(_texts(pieces)):
                texts |= dict.fromkeys(in_each_order(tidy(text)))
        # What a phone shows, or a menu that opens, is not hidden.
        hidden = hidden or min(map(_hidden_text, screens), key=len)
    first, *others = [text for text in texts if text] or [""]
    words = first.split() if others else []
    return [first, *(text for text in others if _differs(text, words))][:_MOST_READINGS], hidden


def _differs(text: str, likeliest: list[str]) -> bool:
    """Whether a reading is worth a second parse. One that only lacks a few words is not."""
    words = text.split()
    return abs(len(likeliest) - len(words)) > len(likeliest) * _FEW or not {*words} <= {*likeliest}


def _texts(pieces: list[Piece]) -> Iterator[str]:
    yield "".join([piece.text for piece in pieces if piece.seen <= Seen.PROBABLY])
    if any(piece.seen for piece in pieces):
        yield "".join([piece.text for piece in pieces if piece.seen == Seen.SURELY])
        yield "".join([piece.text for piece in pieces if piece.seen < Seen.NEVER])
        # A white letter can stand for a space as well as sit inside a word.
        yield "".join(
            [
                piece.text if piece.seen <= Seen.PROBABLY else " " * piece.leaves_gap
                for piece in pieces
            ]
        )


def _hidden_text(pieces: list[Piece]) -> str:
    """Give the start of the hidden text, if it splits words or is too much for a preheader."""
    if not any(piece.is_prose and piece.seen > Seen.PROBABLY for piece in pieces):
        return ""
    hidden: list[str] = []
    shown = padding = waiting = splits = 0
    last = " "
    for piece in pieces[1:]:  # The first is the subject, which a preheader follows.
        letters = len(_NOT_LETTERS.sub("", piece.text)) if piece.is_prose else 0
        if piece.seen > Seen.PROBABLY:
            hidden += [piece.text] if letters else []
            padding, waiting = padding + letters, waiting + letters
        elif piece.text:
            if letters and not shown:
                padding = max(0, padding - _LONGEST_PREHEADER)
            splits += bool(waiting and last.isalnum() and piece.text[0].isalnum())
            shown, waiting, last = shown + letters, 0, piece.text[-1]
    if shown and (splits or padding >= max(_LEAST_PADDING, shown * _LEAST_SHARE)):
        return " ".join(tidy(" ".join(hidden)).split())[:_EXCERPT]
    return ""
