"""Keep users' text out of a model's folder, and take it out of what formats 1 and 2 saved.

Since format 3, words and the values of feature columns are saved as hashes.
"""

import json
import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from fraudlang.arrays import pack_words, unpack_words
from fraudlang.language.word_hashes import word_hash

_WORD_LISTS = {
    "words": "word_hashes",
    "word2vec.words": "word2vec.word_hashes",
    "language_words": "language_hashes",
}
# What `models/text/checks.py` quotes.
_EXAMPLE = re.compile(r"(?<=under both labels), such as .*(?=\. Check their verdicts)", re.DOTALL)
_GIVEAWAY = re.compile(r"^The word .*(?= gives the label away)", re.DOTALL)


def without_quotes(settings: dict[str, Any]) -> dict[str, Any]:
    """Take the quoted text out of training's warnings. Only the terminal shows it."""
    if not (problems := settings["training"].get("problems")):
        return settings
    problems = [_GIVEAWAY.sub("One word", _EXAMPLE.sub("", problem)) for problem in problems]
    return settings | {"training": settings["training"] | {"problems": problems}}


def settings_with_hashes(settings: dict[str, Any]) -> dict[str, Any]:
    """Convert settings that list the familiar words as they are written."""
    if vocabulary := settings["training"].get("vocabulary"):
        familiar = " ".join(sorted(map(word_hash, vocabulary["familiar"].split())))
        training = settings["training"] | {"vocabulary": vocabulary | {"familiar": familiar}}
        settings = settings | {"training": training}
    return without_quotes(settings)


def lists_words(names: Iterable[str]) -> bool:
    """Tell by their names whether any of a model's arrays holds words as they are written."""
    return not {*_WORD_LISTS, "columns"}.isdisjoint(names)


def arrays_with_hashes(arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Convert any arrays that hold words as they are written."""
    arrays = dict(arrays)
    for plain, hashed in _WORD_LISTS.items():
        if plain in arrays:
            arrays[hashed] = pack_words(list(map(word_hash, unpack_words(arrays.pop(plain)))))
    if "columns" in arrays:
        columns = json.loads(unpack_words(arrays.pop("columns"))[0])
        for column in columns:
            if column["format"]["kind"] == "category":
                column["weights"] = {
                    word_hash(mark) if mark.startswith(("is ", "has ")) else mark: weight
                    for mark, weight in column["weights"].items()
                }
        arrays["feature_columns"] = pack_words([json.dumps(columns)])
    return arrays
