"""See through disguised words, and leave honest oddities and real foreign text alone."""

from itertools import pairwise
from threading import Lock
from typing import NamedTuple

import numpy as np
from cachetools import FIFOCache, cached

from fraudlang.arrays import Integers
from fraudlang.language.disguise.alphabets import plain_alphabet
from fraudlang.language.disguise.breaks import mend_words, part_words
from fraudlang.language.disguise.fillers import drop_fillers
from fraudlang.language.disguise.invisible import drop_invisible
from fraudlang.language.disguise.leetspeak import plain_leetspeak
from fraudlang.language.disguise.misspelling import correct_words
from fraudlang.language.disguise.run_together import missing_spaces
from fraudlang.language.disguise.spacing import join_letters
from fraudlang.language.disguise.words import GONE

_SPELLING_STEPS = (
    drop_fillers,
    join_letters,
    part_words,
    plain_leetspeak,
    mend_words,
    correct_words,
)
_LEAST_RESPELT = 3  # words; one `L-O-V-E` or `n00b` is play, and no evidence
_CHARACTERS_REMEMBERED = 4_000_000
_NONE = np.empty(0, np.int64)


class Unmasked(NamedTuple):
    text: str
    origins: Integers | None  # each character's offset in the original; None when nothing moved
    disguises: Integers  # offsets in the original of characters that were hiding a word


def _size(unmasked: Unmasked) -> int:
    moved = 0 if unmasked.origins is None else 8 * int(unmasked.origins.max(initial=0))
    return 200 + len(unmasked.text) + moved


# Preparing, parsing, scoring and linking all ask about the same text.
@cached(FIFOCache(_CHARACTERS_REMEMBERED, _size), key=str, lock=Lock())
def unmask(original: str) -> Unmasked:
    """Undo every disguise: `𝐃𝐞𝐚𝐫`, `D-e-a-r`, `D34r` and `De*ar` all become `Dear`."""
    unmasked, respelt = _with_spaces(unmask_letters(original)), _NONE
    for step in _SPELLING_STEPS:
        if (text := step(unmasked.text)) != unmasked.text:
            unmasked, changed = _rewritten(unmasked, text)
            respelt = np.append(respelt, changed)
    if unmasked.origins is None or not len(respelt):
        return unmasked
    spaces = unmasked.origins[code_points(unmasked.text) <= ord(" ")]
    if len(np.unique(spaces.searchsorted(respelt))) < _LEAST_RESPELT:
        return unmasked
    return unmasked._replace(disguises=np.union1d(unmasked.disguises, respelt))


def unmask_letters(original: str) -> Unmasked:
    """Undo only invisible characters and other alphabets, as suits a name or an address."""
    unmasked = Unmasked(original, None, _NONE)
    if original.isascii():
        return unmasked
    visible, splitters = drop_invisible(original)
    unmasked, _ = _rewritten(unmasked, visible, always=GONE in original)
    unmasked, changed = _rewritten(unmasked, plain_alphabet(unmasked.text))
    letters = [at for at in changed.tolist() if not _is_ordinary(original, at)]
    if not letters and not splitters:
        return unmasked
    return unmasked._replace(disguises=np.unique(letters + splitters))


def code_points(text: str) -> Integers:
    return np.frombuffer(text.encode("utf-32-le"), np.uint32)


def _is_ordinary(text: str, at: int) -> bool:
    """Whether an odd character hides no word, like full-width punctuation or a lone 𝑥."""
    around = text[max(0, at - 1) : at] + text[at + 1 : at + 2]
    is_alone = around.isascii() and not any(map(str.isalnum, around))
    return is_alone or ("\uff01" <= text[at] <= "\uff5e" and not text[at].isalnum())


def _with_spaces(before: Unmasked) -> Unmasked:
    """Put back missing spaces. Honest copying loses them too, so this is no evidence."""
    if not (gaps := missing_spaces(text := before.text)):
        return before
    origins = np.arange(len(text)) if before.origins is None else before.origins
    spaced = " ".join(text[start:end] for start, end in pairwise([0, *gaps, len(text)]))
    return Unmasked(spaced, np.insert(origins, gaps, origins[gaps]), before.disguises)


def _rewritten(before: Unmasked, text: str, always: bool = False) -> tuple[Unmasked, Integers]:
    """Take a step's result. Also give the offsets in the original of what it changed."""
    if text == before.text and not always:
        return before, _NONE
    origins = np.arange(len(text)) if before.origins is None else before.origins
    points = code_points(text)
    after = Unmasked(text.replace(GONE, ""), origins[points != ord(GONE)], before.disguises)
    return after, origins[points != code_points(before.text)]
