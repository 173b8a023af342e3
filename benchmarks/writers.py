"""`fraudlang link --known` on Reuter_50_50, beside its peers.

python -m benchmarks.writers DATA accuracy|peers|strangers|speed [--case NAME] [--topic-masked]
"""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.measuring import FRAUDLANG, print_table, read_rows, run
from benchmarks.writer_peers import cosine_delta, svm
from fraudlang.language.parsing.parse import Parse
from fraudlang.language.parsing.parser import Parser
from fraudlang.linking.ratios import COPIED, LINKED
from fraudlang.linking.writers import Attribution, KnownWriters
from fraudlang.records import Event
from fraudlang.scoring.parsed_batch import ParsedBatch, event_batches
from fraudlang.store.connection import Store
from fraudlang.store.parses import save_parses

FILES = ("authors-known.csv", "authors-questioned.csv")
RATIO_BINS = (3, 10, 30, 99.99, np.inf)  # the last holds the cap


class Case(NamedTuple):
    known_characters: int | None
    questioned_characters: int | None
    texts_per_writer: int | None = None


CASES = {
    "whole": Case(None, None),
    "600": Case(600, 600),
    "600-against-whole": Case(None, 600),
    "600-few": Case(600, 600, 3),
}


class Texts(NamedTuple):
    texts: list[str]
    authors: np.ndarray


def load(folder: Path, case: Case) -> tuple[Texts, Texts]:
    known, questioned = (read_rows(folder / name) for name in FILES)
    known = [
        row
        for author in sorted({row["author"] for row in known})
        for row in [row for row in known if row["author"] == author][: case.texts_per_writer]
    ]

    def cut(rows: list[dict[str, str]], characters: int | None) -> Texts:
        return Texts([r["text"][:characters] for r in rows], np.array([r["author"] for r in rows]))

    return cut(known, case.known_characters), cut(questioned, case.questioned_characters)


def parsed(texts: list[str]) -> list[Parse]:
    """By way of the store, so that a second run parses nothing."""
    parses, parser = [], Parser()
    with Store(demo=True) as store:
        for events in event_batches(Event("", False, text, {}, None) for text in texts):
            batch = ParsedBatch.of(events, parser, None, store)
            with store.begin() as connection:
                save_parses(connection, batch.new, parser.version)
            parses += [batch.parses[text] for text in batch.texts]
    return parses


def accuracy(known: Texts, questioned: Texts, masked: bool) -> None:
    writers = KnownWriters(
        [*zip(known.authors.tolist(), known.texts, strict=True)], topic_masked=masked
    )
    found = [one.best.author for one in writers.compare([[text] for text in questioned.texts])]
    print(f"top-1 accuracy {np.mean(questioned.authors == found):.3f}")


def peers(known: Texts, questioned: Texts) -> None:
    for name, attribute in (
        ("cosine Delta", cosine_delta(*known, (300, 1000, 3000, 5000))),
        ("SVM", svm(*known, (1, 10))),
    ):
        print(f"{name} {np.mean(attribute(questioned.texts) == questioned.authors):.3f}")


def strangers(known: Texts, questioned: Texts, masked: bool) -> None:
    """Each writer is left out once, five at a time."""
    old, new = parsed(known.texts), parsed(questioned.texts)
    names = np.random.default_rng(0).permutation(np.unique(known.authors))
    rows, own_ratios, stranger_ratios = [], [], []
    for away in names.reshape(-1, 5):
        kept = np.flatnonzero(~np.isin(known.authors, away))
        writers = KnownWriters(
            [(known.authors[row], old[row].text) for row in kept], topic_masked=masked
        )
        found = writers.compare([[parse.text] for parse in new])
        stranger = np.isin(questioned.authors, away)
        right = questioned.authors == [one.best.author for one in found]
        linked, copied = (np.array([o.verdict == v for o in found]) for v in (LINKED, COPIED))
        outcomes = (linked & right, copied & right, linked & ~right)
        rows.append(
            [linked[stranger].mean(), copied[stranger].mean()]
            + [outcome[~stranger].mean() for outcome in outcomes]
        )
        for one, author, is_stranger in zip(found, questioned.authors, stranger, strict=True):
            if one.verdict != COPIED and is_stranger:
                stranger_ratios.append([ratio for _, ratio in _ratios(one)])
            elif one.verdict != COPIED:
                own_ratios.append(dict(_ratios(one)).get(author, 0))
    header = ("strangers linked", "copied", "known: linked rightly", "copied", "linked wrongly")
    print_table(
        header, ([f"{x:.3f}" for x in row] for row in np.vstack([rows, np.mean(rows, axis=0)]))
    )
    own = np.histogram(own_ratios, RATIO_BINS)[0] / len(own_ratios)
    pairs = len(stranger_ratios) * (len(names) - 5)
    others = np.histogram(np.ravel(stranger_ratios), RATIO_BINS)[0] / pairs
    observed = (f"{a / b:.0f}" if b else "no stranger" for a, b in zip(own, others, strict=True))
    print_table(("stated ratio from", "observed"), zip(RATIO_BINS, observed, strict=False))


def _ratios(found: Attribution) -> Iterator[tuple[str, float]]:
    for candidate in filter(None, (found.best, found.runner_up)):
        yield candidate.author, candidate.ratio or 0


def speed(folder: Path) -> None:
    known, questioned = (folder / name for name in FILES)
    with tempfile.TemporaryDirectory() as name:
        home = Path(name) / "home"
        command = (FRAUDLANG, "link", questioned, "--known", known)
        cold, warm = run(home, *command), run(home, *command)
        peer = run(home, sys.executable, "-m", "benchmarks.writer_peers", known, questioned)
    times = {"link, new texts": cold, "link, stored parses": warm, "SVM, untuned": peer}
    rows = ((name, f"{time:.1f}", f"{peer / time:.2f}") for name, time in times.items())
    print_table(("", "seconds", "times the SVM's speed"), rows)


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("data", type=Path)
    options.add_argument("what", choices=["accuracy", "peers", "strangers", "speed"])
    options.add_argument("--case", choices=list(CASES), default="whole")
    options.add_argument("--topic-masked", action="store_true")
    given = options.parse_args()
    if given.what == "speed":
        speed(given.data / "text")
    elif given.what == "peers":
        peers(*load(given.data / "text", CASES[given.case]))
    else:
        measure = accuracy if given.what == "accuracy" else strangers
        measure(*load(given.data / "text", CASES[given.case]), given.topic_masked)
