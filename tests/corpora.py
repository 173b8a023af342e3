"""Generated corpora with a known amount of signal."""

import numpy as np

from tests.listings import write_csv

_LETTERS = np.array(list("abcdefghijklmnopqrstuvwxyz"))
_WORDS = np.array(["".join(w) for w in np.random.default_rng(0).choice(_LETTERS, (600, 6))])
_LURES, _PLAIN = _WORDS[:30], _WORDS[30:]


def message(random, fraud, lures=0.3, length=20):
    words = random.choice(_PLAIN, length)
    lured = random.random(length) < (lures if fraud else 0.03)
    return " ".join(np.where(lured, random.choice(_LURES, length), words)).capitalize() + "."


def messages(count, rate=0.3, lures=0.3, seed=0):
    random = np.random.default_rng(seed)
    fraud = random.permutation(count) < rate * count
    return [message(random, own, lures) for own in fraud], fraud


def labelled_file(path, texts, fraud, **columns):
    rows = zip(texts, np.asarray(fraud, int), *columns.values(), strict=True)
    return write_csv(path, rows, ("text", "label", *columns))
