"""Read a CoNLL-U treebank as one long parse."""

import gzip
from pathlib import Path

import conllu
import numpy as np

from fraudlang.language.parsing.parse import Parse
from fraudlang.language.parsing.scheme import relation_code, tag_code


def read_treebank(path: Path) -> Parse:
    """Read a treebank. Its text is the sentences, with a blank line before each paragraph."""
    text = ""
    words: list[str] = []
    starts, heads, relations, tags, sentence_starts = [], [], [], [], []
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        for sentence in conllu.parse_incr(lines):
            new_paragraph = any(key.startswith(("newpar", "newdoc")) for key in sentence.metadata)
            position = len(text)
            text += ("\n\n" if new_paragraph else " ") + sentence.metadata["text"]
            first = len(words)
            sentence_starts.append(first)
            for word in sentence.filter(id=lambda number: isinstance(number, int)):
                starts.append(text.index(word["form"], position))
                position = starts[-1] + len(word["form"])
                words.append(word["form"])
                heads.append(first + word["head"] - 1 if word["head"] else -1)
                relations.append(relation_code(word["deprel"]))
                tags.append(tag_code(word["upos"]))
    ends = np.add(starts, [len(word) for word in words])
    return Parse(
        text,
        words,
        np.array(starts),
        ends,
        *(np.array(own, int) for own in (heads, relations, tags, sentence_starts)),
    )
