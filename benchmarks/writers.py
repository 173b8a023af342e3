"""`fraudlang link --known` on scammers and on Reuter_50_50, beside its peers.

python -m benchmarks.writers DATA accuracy|strangers [--case NAME] [--topic-masked] [--peers]
python -m benchmarks.writers DATA speed|scale
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from benchmarks.measuring import print_table, read_rows
from benchmarks.writer_peers import cosine_delta, impostors, svm
from benchmarks.writer_speed import scale, speed
from fraudlang.language.parsing.parser import Parser
from fraudlang.language.preparing import parse_all, prepare
from fraudlang.linking.profiles import characters_of, parser_for
from fraudlang.linking.ratios import COPIED, LINKED
from fraudlang.linking.writers import KnownWriters

RATIO_BINS = (0, 0.1, 1, 10, 100, 1000, np.inf)
PEERS_FALSE_LINKS = 0.025


class Case(NamedTuple):
    corpus: str
    known_characters: int | None = None
    questioned_characters: int | None = None
    texts_per_writer: int | None = None


CASES = {
    "scammers": Case("scammers"),
    "whole": Case("authors"),
    "600": Case("authors", 600, 600),
    "600-against-whole": Case("authors", None, 600),
    "600-few": Case("authors", 600, 600, 3),
}
type Texts = list[tuple[str, Any]]  # a writer, and a parse or an account's parses


class Outcome(NamedTuple):
    """For each questioned account."""

    truths: np.ndarray  # the writer's column, or -1 for a stranger
    best: np.ndarray
    linked: np.ndarray
    copied: np.ndarray
    ratios: np.ndarray  # for each known writer


def load(folder: Path, case: Case, masked: bool) -> tuple[Texts, Texts]:
    def read(part: str, characters: int | None, most: int | None) -> Texts:
        rows = read_rows(folder / f"{case.corpus}-{part}.csv")
        own = by_writer([(row["author"], prepare(row["text"][:characters]).text) for row in rows])
        pairs = [(writer, text) for writer, texts in own.items() for text in texts[:most]]
        parses = parse_all([text for _, text in pairs], parser_for(masked, Parser()), None)
        return [(writer, parse) for (writer, _), parse in zip(pairs, parses, strict=True)]

    known = read("known", case.known_characters, case.texts_per_writer)
    return known, read("questioned", case.questioned_characters, None)


def by_writer(texts: Texts) -> dict[str, list]:
    found = defaultdict(list)
    for writer, text in texts:
        found[writer].append(text)
    return found


def accounts_of(texts: Texts, size: int) -> Texts:
    """Cut each writer's texts into accounts, in the file's order."""
    return [
        (writer, own[start : start + size])
        for writer, own in by_writer(texts).items()
        for start in range(0, len(own) - size + 1, size)
    ]


def columns_of(accounts: Texts, known: Texts) -> np.ndarray:
    columns = {writer: column for column, writer in enumerate(sorted(by_writer(known)))}
    return np.array([columns.get(writer, -1) for writer, _ in accounts])


def by_link(writers: KnownWriters, known: Texts, accounts: Texts) -> Outcome:
    texts = [own for _, own in accounts]
    found = writers.compare(texts)
    linked, copied = (np.array([one.verdict == v for one in found]) for v in (LINKED, COPIED))
    best = columns_of([(one.best.author, None) for one in found], known)
    return Outcome(columns_of(accounts, known), best, linked, copied, writers.ratios(texts))


def by_peer(scores: np.ndarray, truths: np.ndarray) -> Outcome:
    """A peer has no bar and no ratios, so both are fitted on the answers, which favours it."""
    top, same = scores.max(axis=1), truths[:, None] == np.arange(scores.shape[1])
    bar = np.quantile(top[truths < 0], 1 - PEERS_FALSE_LINKS, method="higher")
    used = same | (truths < 0)[:, None]
    fit = LogisticRegression(C=1e4, class_weight="balanced").fit(scores[used, None], same[used])
    ratios = np.exp(scores * fit.coef_[0, 0] + fit.intercept_[0])
    return Outcome(truths, scores.argmax(axis=1), top > bar, np.zeros(len(top), bool), ratios)


def peer_scores(known: Texts) -> dict:
    authors, texts = np.array([w for w, _ in known]), [characters_of(text) for _, text in known]
    share = impostors(texts, authors)
    return {
        "character SVM": svm(texts, authors, (1, 10)),
        "cosine Delta": cosine_delta(texts, authors, (300, 1000, 3000, 5000)),
        "impostors": lambda new: logit(share(new).clip(1e-3, 1 - 1e-6)),
    }


def joined(accounts: Texts) -> list[str]:
    return ["\n".join(map(characters_of, own)) for _, own in accounts]


def accuracy(known: Texts, questioned: Texts, masked: bool, peers: bool) -> None:
    accounts = accounts_of(questioned, 1)
    truths = columns_of(accounts, known)
    best = {"link": by_link(KnownWriters(known, topic_masked=masked), known, accounts).best}
    for name, scores in peer_scores(known).items() if peers else ():
        best[name] = scores(joined(accounts)).argmax(axis=1)
    rows = ((name, f"{np.mean((own == truths)[truths >= 0]):.3f}") for name, own in best.items())
    print_table(("", "top-1"), rows)


def strangers(known: Texts, questioned: Texts, masked: bool, peers: bool) -> None:
    """If the questioned texts have no strangers, each writer is left out once, five at a time."""
    groups: Any = [[]]
    if by_writer(questioned).keys() <= by_writer(known).keys():
        groups = np.random.default_rng(0).permutation(sorted(by_writer(known))).reshape(-1, 5)
    parts: dict[tuple[str, int], list] = defaultdict(list)
    for away in groups:
        kept = [(writer, text) for writer, text in known if writer not in away]
        writers = KnownWriters(kept, topic_masked=masked)
        rivals = peer_scores(kept) if peers else {}
        for size in (1, 3):
            accounts = accounts_of(questioned, size)
            parts["link", size].append(by_link(writers, kept, accounts))
            truths, *_, ratios = parts["link", size][-1]
            parts["link, fitted like the peers", size].append((np.log(ratios), truths))
            for name, scores in rivals.items():
                parts[name, size].append((scores(joined(accounts)), truths))
    outcomes = {
        key: (Outcome if key[0] == "link" else by_peer)(
            *map(np.concatenate, zip(*own, strict=True))
        )
        for key, own in parts.items()
    }
    header = "texts top-1 strangers-linked linked-rightly linked-wrongly strangers-copied Cllr"
    rows = ((*key, *(f"{x:.3f}" for x in figures(own))) for key, own in outcomes.items())
    print_table(("", *header.split()), rows)
    rows = ((size, *observed_ratios(outcomes["link", size])) for size in (1, 3))
    print_table(("stated ratio", *(f"{a:g}-{b:g}" for a, b in pairwise(RATIO_BINS))), rows)


def figures(outcome: Outcome) -> tuple[float, ...]:
    truths, best, linked, copied, _ = outcome
    known, right = truths >= 0, best == truths
    own, others = _ratios(outcome)
    cllr = (np.log2(1 + 1 / own).mean() + np.log2(1 + others).mean()) / 2
    shares = right[known], linked[~known], (linked & right)[known], (linked & ~right)[known]
    return *map(np.mean, shares), copied[~known].mean(), cllr


def observed_ratios(outcome: Outcome) -> Iterator[str]:
    """How much more often a ratio in each bin is given to the true writer than for a stranger."""
    own, others = (np.histogram(side, RATIO_BINS)[0] / len(side) for side in _ratios(outcome))
    return (f"{a / b:.3g}" if b else "no stranger" for a, b in zip(own, others, strict=True))


def _ratios(outcome: Outcome) -> tuple[np.ndarray, np.ndarray]:
    truths, ratios = outcome.truths[~outcome.copied], outcome.ratios[~outcome.copied]
    return ratios[truths >= 0, truths[truths >= 0]], ratios[truths < 0].ravel()


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("data", type=Path)
    options.add_argument("what", choices=["accuracy", "strangers", "speed", "scale"])
    options.add_argument("--case", choices=list(CASES), default="scammers")
    options.add_argument("--topic-masked", action="store_true")
    options.add_argument("--peers", action="store_true")
    given = options.parse_args()
    folder = given.data / "text"
    if given.what in ("speed", "scale"):
        (speed if given.what == "speed" else scale)(folder)
    else:
        texts = load(folder, CASES[given.case], given.topic_masked)
        (accuracy if given.what == "accuracy" else strangers)(
            *texts, given.topic_masked, given.peers
        )
