"""Time `fraudlang score` as a whole command, beside an earlier tree and beside peers.

python -m benchmarks.scoring DATA [--before FOLDER] [--peer FOLDER_OF_EN_CORE_WEB_SM] [--keep DIR]
"""

import argparse
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

from benchmarks.measuring import (
    medians,
    peak_megabytes,
    print_table,
    read_rows,
    run,
    seconds,
)
from benchmarks.parser import PEER_BATCH, load_peer
from benchmarks.releases import THIS_TREE, command_of
from benchmarks.text_peers import word_and_character_tfidf
from fraudlang.batches import core_count
from fraudlang.io.writing.tables import open_output

LONG = ("authors-known.csv", "letters.csv")
SHORT = ("sms.csv", "comments.csv", "phones.csv", "generated.csv")


def empty_store(scratch: Path, tree: Path = THIS_TREE) -> Path:
    home = Path(tempfile.mkdtemp(dir=scratch))
    run(home, *command_of(tree), "sql", "select 1")
    return home


def score_command(file: Path, model: Path, tree: Path = THIS_TREE) -> list[object]:
    output = model.parent / "scores.csv"
    return [*command_of(tree), "score", file, "--model", model, "--output", output]


def train(data: Path, model: Path, tree: Path = THIS_TREE, seed: int = 0) -> None:
    if not model.exists():
        home, options = empty_store(model.parent, tree), ("--model", model, "--seed", seed)
        run(home, *command_of(tree), "train", data / "text/jobs.csv", *options)


def short_events(data: Path, scratch: Path) -> Path:
    """Join the corpora of short texts, in English, into one file."""
    rows = [row for name in SHORT for row in read_rows(data / "text" / name)]
    with open_output(file := scratch / "short.csv", {"text": str}) as output:
        output.write([row["text"]] for row in rows if row.get("language", "English") == "English")
    return file


def beside_before(file: Path, scratch: Path, before: Path, rounds: int) -> list[str]:
    """Each tree scores with the model that it trains by default, into an empty store."""

    def timed(tree: Path, model: str) -> list[float]:
        home, began = empty_store(scratch, tree), sum(os.times()[2:4])
        wall = run(home, *score_command(file, scratch / model, tree))
        return [wall, sum(os.times()[2:4]) - began]

    old, old_cpu, new, new_cpu = medians(
        rounds, lambda: timed(before, "before") + timed(THIS_TREE, "first")
    )
    return [
        *(file.name, f"{len(read_rows(file)):,}", f"{old:.1f} s", f"{new:.1f} s"),
        *(f"{old / new:.2f}x", f"{old_cpu / new_cpu:.2f}x"),
    ]


def beside_peers(file: Path, scratch: Path, parser: Any, tfidf: Any, rounds: int) -> list[str]:
    texts = [row["text"] for row in read_rows(file)]

    def parse_on_all_cores() -> None:
        with threadpool_limits(1):
            list(parser.pipe(texts, batch_size=PEER_BATCH, n_process=core_count()))

    def one_round() -> list[float]:
        home = empty_store(scratch)
        return [
            run(home, *score_command(file, scratch / "first")),
            seconds(parse_on_all_cores),
            run(home, *score_command(file, scratch / "second")),
            seconds(lambda: tfidf.predict_proba(texts)),
        ]

    unseen, bare_parsing, stored, ngrams = medians(rounds, one_round)
    return [
        file.name,
        *(f"{unseen:.1f} s", f"{bare_parsing:.1f} s", f"{bare_parsing / unseen:.1f}x"),
        *(f"{stored:.2f} s", f"{ngrams:.2f} s", f"{ngrams / stored:.1f}x"),
    ]


def memory(file: Path, scratch: Path) -> Iterator[list[str]]:
    texts = [row["text"] for row in read_rows(file)]
    for copies in (1, 10):
        with open_output(scratch / "many.csv", {"text": str}) as output:
            output.write([f"Copy {copy}. {text}"] for copy in range(copies) for text in texts)
        command = score_command(scratch / "many.csv", scratch / "first")
        peak = peak_megabytes(empty_store(scratch), *command)
        yield [f"{copies * len(texts):,}", f"{peak:,.0f} MB"]


def main(data: Path, before: Path | None, peer: str | None, rounds: int, scratch: Path) -> None:
    scratch.mkdir(parents=True, exist_ok=True)
    train(data, scratch / "first")
    files = [short_events(data, scratch), *(data / "text" / name for name in LONG)]
    if before:
        train(data, scratch / "before", before)
        print_table(
            ["file", "events", "before", "now", "ratio", "ratio of CPU time"],
            (beside_before(file, scratch, before, rounds) for file in files),
        )
    if peer:
        train(data, scratch / "second", seed=1)
        adverts = read_rows(data / "text/jobs.csv")
        tfidf = make_pipeline(word_and_character_tfidf(), LogisticRegression(C=30))
        tfidf.fit([row["text"] for row in adverts], [row["label"] for row in adverts])
        parser = load_peer(peer)
        print_table(
            ["file", "unseen text", "en_core_web_sm", "ratio", "stored parses", "TF-IDF", "ratio"],
            (beside_peers(file, scratch, parser, tfidf, rounds) for file in files),
        )
    if peer or not before:
        print_table(["letters", "peak memory with Postgres"], memory(files[-1], scratch))
        (help_time,) = medians(9, lambda: [run(scratch, *command_of(THIS_TREE), "--help")])
        print(f"\n`fraudlang --help`: {help_time:.2f} s")


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("data", type=Path)
    options.add_argument("--before", type=Path, help="the source tree of an earlier commit")
    options.add_argument("--peer", help="spaCy's model, by name or folder")
    options.add_argument("--rounds", type=int, default=3)
    options.add_argument("--keep", type=Path, help="a folder to keep the trained models in")
    given = options.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        main(given.data, given.before, given.peer, given.rounds, given.keep or Path(folder))
