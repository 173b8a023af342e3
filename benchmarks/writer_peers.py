"""What a user would write instead of `link --known`. Each peer is tuned on the known texts alone.

As a script, the SVM from file to file: python -m benchmarks.writer_peers KNOWN QUESTIONED
"""

import csv
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import hypergeom
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.preprocessing import StandardScaler, normalize
from sklearn.svm import LinearSVC

Attribute = Callable[[Sequence[str]], np.ndarray]  # texts x writers, in sorted order: their scores


def svm(texts: Sequence[str], authors: np.ndarray, inverse_penalties: Sequence[float]) -> Attribute:
    """Character 3-5-gram TF-IDF with a linear SVM."""
    grams = TfidfVectorizer(
        analyzer="char", ngram_range=(3, 5), sublinear_tf=True, min_df=2, lowercase=False
    )
    rows = grams.fit_transform(texts)

    def fit(inverse_penalty: float, chosen: np.ndarray) -> Callable[[Any], np.ndarray]:
        return (
            LinearSVC(C=inverse_penalty, random_state=0)
            .fit(rows[chosen], authors[chosen])
            .decision_function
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
        return lambda new: normalize(scaler.transform(shares(new))) @ means.T

    predict = _tuned(fit, counts, authors, sizes)
    return lambda new: predict(words.transform(new).toarray())


def impostors(texts: Sequence[str], authors: np.ndarray, rounds: int = 100) -> Attribute:
    """Koppel and Winter (2014), with their settings and the other writers as the impostors.

    A score is the share of rounds in which a writer is nearer than 25 others, on a random half of
    the character 4-grams. The chance over all draws of 25 is used, which breaks ties.
    """
    names = np.unique(authors)
    grams = TfidfVectorizer(analyzer="char", ngram_range=(4, 4), sublinear_tf=True)
    known = grams.fit_transform(["\n".join(np.array(texts)[authors == name]) for name in names])

    def attribute(new: Sequence[str]) -> np.ndarray:
        rows, random = grams.transform(new), np.random.default_rng(0)
        wins = np.zeros((len(new), len(names)))
        chances = hypergeom.pmf(0, len(names) - 1, range(len(names)), min(25, len(names) // 2))
        for _ in range(rounds):
            half = random.random(known.shape[1]) < 0.5
            alike = rows[:, half] @ normalize(known[:, half]).T.toarray()
            wins += chances[np.argsort(np.argsort(-alike))]
        return wins / rounds

    return attribute


def _tuned(
    fit: Callable[[Any, np.ndarray], Callable[[Any], np.ndarray]],
    rows: Any,
    authors: np.ndarray,
    settings: Sequence[Any],
) -> Callable[[Any], np.ndarray]:
    """Refitted with the setting that does best on a held-out third."""
    held_out = np.random.default_rng(0).random(len(authors)) < 1 / 3

    def accuracy(setting: Any) -> float:
        found = fit(setting, ~held_out)(rows[held_out]).argmax(axis=1)
        return (np.unique(authors[~held_out])[found] == authors[held_out]).mean()

    best = max(settings, key=accuracy) if len(settings) > 1 else settings[0]
    return fit(best, np.ones(len(authors), bool))


def _read(path: str) -> list[dict[str, str]]:
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


if __name__ == "__main__":
    known, questioned = map(_read, sys.argv[1:3])
    authors = np.array([row["author"] for row in known])
    attribute = svm([row["text"] for row in known], authors, [1])
    found = np.unique(authors)[attribute([row["text"] for row in questioned]).argmax(axis=1)]
    csv.writer(sys.stdout).writerows(zip((row["id"] for row in questioned), found, strict=True))
