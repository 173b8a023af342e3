"""Measure the built-in parser's accuracy and speed, beside an earlier tree and beside spaCy.

python -m benchmarks.parser DATA [--before FOLDER] [--peer FOLDER_OF_EN_CORE_WEB_SM]
"""

import argparse
import gzip
import io
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import average_precision_score
from threadpoolctl import threadpool_limits
from udtools import udeval

from benchmarks.measuring import medians, print_table, read_rows, run, seconds
from benchmarks.releases import THIS_TREE, command_of
from fraudlang.batches import in_batches
from fraudlang.io.writing.tables import open_output
from fraudlang.language.parsing.builtin.engine import SHIPPED_WEIGHTS
from fraudlang.language.parsing.builtin.training.treebank import read_treebank
from fraudlang.language.parsing.conllu import to_conllu
from fraudlang.language.parsing.parser import Parser
from fraudlang.language.preparing import prepare

PEER_BATCH = 16  # its quickest of 16, 64 and 256
FILES = ("sms.csv", "authors-known.csv", "letters.csv")
_CHARACTERS = 1_000_000  # of each file
_TIMER = """
import json, sys, time
from fraudlang.{package}.parsing.parser import Parser
batches = json.load(sys.stdin)
Parser().parse(["Load the networks."])
began = time.process_time()
words = sum(len(parse.words) for batch in batches for parse in Parser().parse(batch))
print(words / (time.process_time() - began))
"""


def load_peer(name: str) -> Any:
    import spacy

    return spacy.load(name, exclude=["ner", "lemmatizer", "attribute_ruler", "senter"])


def accuracy(treebank: Path) -> list[str]:
    """From raw text with its paragraph breaks, by the CoNLL 2018 shared task's own scorer."""
    (parse,) = Parser().parse([read_treebank(treebank).text])
    with gzip.open(treebank, "rt", encoding="utf-8") as lines:
        gold = udeval.load_conllu(lines, "gold", {})
    ours = udeval.load_conllu(io.StringIO(to_conllu(parse, "test", 1)), "ours", {})
    scores = udeval.evaluate(gold, ours)
    return [f"{100 * scores[name].f1:.1f}" for name in ("Words", "Sentences", "UPOS", "UAS", "LAS")]


def texts_of(file: Path) -> list[str]:
    rows = read_rows(file)
    count = np.searchsorted(np.cumsum([len(row["text"]) for row in rows]), _CHARACTERS)
    return [prepare(row["text"]).text for row in rows[:count]]


def beside_before(file: Path, before: Path, rounds: int) -> list[str]:
    batches = json.dumps(list(in_batches(texts_of(file), len)))

    def words_a_second(tree: Path) -> float:
        package = "language" if (tree / "fraudlang/language").exists() else "text"
        timer = [sys.executable, "-W", "ignore", "-c", _TIMER.format(package=package)]
        return float(subprocess.check_output(timer, input=batches, text=True, cwd=tree))

    old, new = medians(rounds, lambda: [words_a_second(before), words_a_second(THIS_TREE)])
    return [file.name, f"{old:,.0f}", f"{new:,.0f}", f"{new / old:.2f}x"]


def earlier_model(file: Path, before: Path, scratch: Path) -> list[str]:
    """Train with the earlier tree on folds 1 to 3, and score the other folds with both trees."""
    rows, home, model = read_rows(file), scratch / file.stem, scratch / f"{file.stem}-model"
    past, new = ([row for row in rows if (row["fold"] > "3") == own] for own in (False, True))
    for name, part in ("past.csv", past), ("new.csv", new):
        with open_output(scratch / name, {"text": str, "label": str}) as output:
            output.write([row["text"], row["label"]] for row in part)
    run(home, *command_of(before), "train", scratch / "past.csv", "--model", model)

    def scored(tree: Path) -> tuple[np.ndarray, np.ndarray]:
        options = "--model", model, "--output", scratch / "scores.csv"
        run(home, *command_of(tree), "score", scratch / "new.csv", *options)
        found = read_rows(scratch / "scores.csv")
        flags = [row["flagged"] for row in found]
        return np.array([row["score"] or 0 for row in found], float), np.array(flags)

    (old, old_flags), (now, flags) = scored(before), scored(THIS_TREE)
    fraud = [row["label"] == "1" for row in new]
    return [
        *(file.stem, f"{len(new):,}"),
        *(f"{average_precision_score(fraud, scores):.4f}" for scores in (old, now)),
        *(f"{np.abs(old - now).mean():.4f}", str(np.sum(old_flags != flags))),
    ]


def beside_peer(file: Path, peer: Any, rounds: int) -> list[str]:
    texts = texts_of(file)
    # One count for both, so that neither gains by cutting text finer.
    tokens = sum(not token.is_space for text in texts for token in peer.make_doc(text))
    ours, theirs = medians(
        rounds,
        lambda: (
            seconds(lambda: [Parser().parse(batch) for batch in in_batches(texts, len)]),
            seconds(lambda: list(peer.pipe(texts, batch_size=PEER_BATCH))),
        ),
    )
    return [file.name, f"{tokens / ours:,.0f}", f"{tokens / theirs:,.0f}", f"{theirs / ours:.1f}x"]


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("data", type=Path)
    options.add_argument("--before", type=Path, help="the source tree of an earlier commit")
    options.add_argument("--peer", help="spaCy's model, by name or folder")
    options.add_argument("--rounds", type=int, default=3)
    given = options.parse_args()
    size = sum(file.stat().st_size for file in SHIPPED_WEIGHTS.iterdir()) / 1e6
    print_table(
        ["words", "sentences", "UPOS", "UAS", "LAS", "size"],
        [[*accuracy(given.data / "treebank/en_ewt-ud-test.conllu.gz"), f"{size:.1f} MB"]],
    )
    corpora = given.data / "text"
    if given.before:
        print_table(
            ["words/s on one core", "before", "now", "ratio"],
            (beside_before(corpora / name, given.before, given.rounds) for name in FILES),
        )
        with tempfile.TemporaryDirectory() as folder:
            print_table(
                ["earlier model", "events", "AP before", "AP now", "mean change", "flags changed"],
                (
                    earlier_model(corpora / f"{name}.csv", given.before, Path(folder))
                    for name in ("sms", "reviews", "jobs")
                ),
            )
    if given.peer:
        peer = load_peer(given.peer)
        with threadpool_limits(1):
            print_table(
                ["tokens/s on one core", "built-in", "en_core_web_sm", "ratio"],
                (beside_peer(corpora / name, peer, given.rounds) for name in FILES),
            )
