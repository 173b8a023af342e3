"""The built-in parser's accuracy and size, and its speed on one core beside `en_core_web_sm`.

python -m benchmarks.parser DATA --peer FOLDER_OR_NAME
"""

import argparse
import gzip
import io
from pathlib import Path
from typing import Any

import spacy
from threadpoolctl import threadpool_limits
from udtools import udeval

from benchmarks.measuring import medians, print_table, read_rows, seconds
from fraudlang.batches import in_batches
from fraudlang.language.parsing.builtin.engine import SHIPPED_WEIGHTS
from fraudlang.language.parsing.builtin.training.treebank import read_treebank
from fraudlang.language.parsing.conllu import to_conllu
from fraudlang.language.parsing.parser import Parser
from fraudlang.language.preparing import prepare

PEER_BATCH = 16  # its quickest of 16, 64 and 256


def load_peer(name: str) -> Any:
    return spacy.load(name, exclude=["ner", "lemmatizer", "attribute_ruler", "senter"])


def accuracy(treebank: Path) -> list[str]:
    """From raw text with its paragraph breaks, by the CoNLL 2018 shared task's own scorer."""
    (parse,) = Parser().parse([read_treebank(treebank).text])
    with gzip.open(treebank, "rt", encoding="utf-8") as lines:
        gold = udeval.load_conllu(lines, "gold", {})
    ours = udeval.load_conllu(io.StringIO(to_conllu(parse, "test", 1)), "ours", {})
    scores = udeval.evaluate(gold, ours)
    return [f"{100 * scores[name].f1:.1f}" for name in ("Words", "Sentences", "UPOS", "UAS", "LAS")]


def speed(file: Path, peer: Any) -> list[str]:
    texts = [prepare(row["text"]).text for row in read_rows(file)[:500]]
    # One count for both, so that neither gains by cutting text finer.
    tokens = sum(not token.is_space for text in texts for token in peer.make_doc(text))
    ours, theirs = medians(
        3,
        lambda: (
            seconds(lambda: [Parser().parse(batch) for batch in in_batches(texts, len)]),
            seconds(lambda: list(peer.pipe(texts, batch_size=PEER_BATCH))),
        ),
    )
    return [file.name, f"{tokens / ours:,.0f}", f"{tokens / theirs:,.0f}", f"{theirs / ours:.1f}x"]


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("data", type=Path)
    options.add_argument("--peer", default="en_core_web_sm")
    given = options.parse_args()
    size = sum(file.stat().st_size for file in SHIPPED_WEIGHTS.iterdir()) / 1e6
    print_table(
        ["words", "sentences", "UPOS", "UAS", "LAS", "size"],
        [[*accuracy(given.data / "treebank/en_ewt-ud-test.conllu.gz"), f"{size:.1f} MB"]],
    )
    peer = load_peer(given.peer)
    with threadpool_limits(1):
        print_table(
            ["tokens/s on one core", "built-in", "en_core_web_sm", "ratio"],
            (speed(given.data / "text" / f, peer) for f in ("authors-known.csv", "letters.csv")),
        )
