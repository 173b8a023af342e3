"""What a user would write instead of `link --known`. Each peer is tuned on the known texts alone.

As a script, the SVM from file to file: python -m benchmarks.writer_peers KNOWN QUESTIONED
"""

import csv
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.preprocessing import StandardScaler, normalize
from sklearn.svm import LinearSVC

Attribute = Callable[[Sequence[str]], np.ndarray]


def svm(texts: Sequence[str], authors: np.ndarray, inverse_penalties: Sequence[float]) -> Attribute:
    """Character 3-5-gram TF-IDF with a linear SVM."""
    grams = TfidfVectorizer(
        analyzer="char", ngram_range=(3, 5), sublinear_tf=True, min_df=2, lowercase=False
    )
    rows = grams.fit_transform(texts)

    def fit(inverse_penalty: float, chosen: np.ndarray) -> Callable[[Any], np.ndarray]:
        return (
            LinearSVC(C=inverse_penalty, random_state=0).fit(rows[chosen], authors[chosen]).predict
        )

    predict = _tuned(fit, rows, authors, inverse_penalties)
    return lambda new: predict(grams.transform(new))


def cosine_delta(texts: Sequence[str], authors: np.ndarray, sizes: Sequence[int]) -> Attribute:
    """The nearest writer's mean in the z-scores of the most frequent words."""
    words = CountVectorizer(token_pattern=r"\w+", max_features=max(sizes))
    counts = words.fit_transform(texts).toarray()
    by_frequency = np.argsort(-counts.sum(axis=0), kind="stable")

    def fit(size: int, chosen: np.ndarray) -> Callable[[Any], np.ndarray]:
        def shares(some: np.ndarray) -> np.ndarray:
            return normalize(some, "l1")[:, by_frequency[:size]]

        scaler = StandardScaler().fit(shares(counts[chosen]))
        scaled, names = scaler.transform(shares(counts[chosen])), np.unique(authors[chosen])
        means = normalize([scaled[authors[chosen] == name].mean(axis=0) for name in names])
        return lambda new: names[(scaler.transform(shares(new)) @ means.T).argmax(axis=1)]

    predict = _tuned(fit, counts, authors, sizes)
    return lambda new: predict(words.transform(new).toarray())


def _tuned(
    fit: Callable[[Any, np.ndarray], Callable[[Any], np.ndarray]],
    rows: Any,
    authors: np.ndarray,
    settings: Sequence[Any],
) -> Callable[[Any], np.ndarray]:
    """Refitted with the setting that does best on a held-out third."""
    held_out = np.random.default_rng(0).random(len(authors)) < 1 / 3

    def accuracy(setting: Any) -> float:
        return (fit(setting, ~held_out)(rows[held_out]) == authors[held_out]).mean()

    best = max(settings, key=accuracy) if len(settings) > 1 else settings[0]
    return fit(best, np.ones(len(authors), bool))


def _read(path: str) -> list[dict[str, str]]:
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


if __name__ == "__main__":
    known, questioned = map(_read, sys.argv[1:3])
    attribute = svm([r["text"] for r in known], np.array([r["author"] for r in known]), [1])
    found = attribute([row["text"] for row in questioned])
    csv.writer(sys.stdout).writerows(zip((row["id"] for row in questioned), found, strict=True))
