"""`fraudlang score` as a whole command, beside peers that are timed once loaded.

python -m benchmarks.scoring DATA --peer FOLDER_OR_NAME
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

from benchmarks.measuring import (
    FRAUDLANG,
    medians,
    peak_megabytes,
    print_table,
    read_rows,
    run,
    seconds,
)
from benchmarks.parser import PEER_BATCH, load_peer
from benchmarks.text_peers import word_and_character_tfidf
from fraudlang.batches import core_count
from fraudlang.io.writing.tables import open_output

FILES = ("authors-known.csv", "authors-questioned.csv", "letters.csv")


def empty_store(scratch: Path) -> Path:
    home = Path(tempfile.mkdtemp(dir=scratch))
    run(home, FRAUDLANG, "sql", "select 1")
    return home


def score_command(file: Path, model: Path) -> list[object]:
    return [FRAUDLANG, "score", file, "--model", model, "--output", model.parent / "scores.csv"]


def speed(file: Path, scratch: Path, parser: Any, tfidf: Any, rounds: int) -> list[str]:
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


def main(data: Path, peer: str, rounds: int, scratch: Path) -> None:
    jobs = data / "text/jobs.csv"
    for seed, name in enumerate(("first", "second")):
        run(scratch / "home", FRAUDLANG, "train", jobs, "--model", scratch / name, "--seed", seed)
    adverts = read_rows(jobs)
    tfidf = make_pipeline(word_and_character_tfidf(), LogisticRegression(C=30))
    tfidf.fit([row["text"] for row in adverts], [row["label"] for row in adverts])
    parser = load_peer(peer)
    print_table(
        ["file", "unseen text", "en_core_web_sm", "ratio", "stored parses", "TF-IDF", "ratio"],
        (speed(data / "text" / name, scratch, parser, tfidf, rounds) for name in FILES),
    )
    print_table(
        ["letters", "peak memory with Postgres"], memory(data / "text/letters.csv", scratch)
    )
    (help_time,) = medians(9, lambda: [run(scratch, FRAUDLANG, "--help")])
    print(f"\n`fraudlang --help`: {help_time:.2f} s")


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("data", type=Path)
    options.add_argument("--peer", default="en_core_web_sm")
    options.add_argument("--rounds", type=int, default=3)
    given = options.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        main(given.data, given.peer, given.rounds, Path(folder))
