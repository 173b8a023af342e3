"""Time whole commands beside pandas with a random forest, with their peak memory.

python -m benchmarks.transaction_speed card DATA/creditcard.csv.gz
python -m benchmarks.transaction_speed paysim GENERATED.csv --trees 4

Make GENERATED.csv with benchmarks.paysim_rows.
"""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import FRAUDLANG, print_table, run, seconds_and_megabytes
from fraudlang.io.reading.tables import open_table
from fraudlang.io.writing.tables import open_output

PEER = (sys.executable, "-m", "benchmarks.forest_peer")
QUERIES = ("row_queue", "row_evidence", "row_drivers", "row_score_distribution", "sources")
Lines = Iterator[tuple[str, str, str]]


def timed(name: str, home: Path, *command: object) -> tuple[str, str, str]:
    taken, peak = seconds_and_megabytes(home, *command)
    return name, f"{taken:.1f}", f"{peak:,.0f}"


def card(file: Path, trees: int, folder: Path) -> Lines:
    """Training on the first 80%."""
    with open_table(file) as table:
        rows = table.whole()
    with open_output(part := folder / "part.csv", dict.fromkeys(rows.column_names, str)) as output:
        for batch in rows.slice(0, int(0.8 * rows.num_rows)).to_batches():
            output.write_batch(batch)
    yield from training(part, trees, folder)


def training(file: Path, trees: int, folder: Path) -> Lines:
    home = folder / "home"
    yield timed(
        "train", home, FRAUDLANG, "transactions", "train", file, "--model", folder / "model"
    )
    peer = (*PEER, "train", file, folder / "forest", "--trees", trees)
    yield timed(f"peer: train {trees} trees", home, *peer)


def paysim(file: Path, trees: int, folder: Path) -> Lines:
    yield from training(file, trees, folder)
    home, output = folder / "home", ("--output", folder / "scores.csv")
    score = (FRAUDLANG, "transactions", "score", file, "--model", folder / "model", *output)
    run(home, FRAUDLANG, "db", "start")
    try:
        yield timed("score --no-store", home, *score, "--no-store")
        yield (stored := timed("score", home, *score))
        yield timed("score again", home, *score)
        for query in QUERIES:
            yield timed(f"sql {query}", home, FRAUDLANG, "sql", query)
    finally:
        run(home, FRAUDLANG, "db", "stop")
    forest = folder / "forest"
    yield (peer := timed("peer: score 100 trees", home, *PEER, "score", file, forest, *output))
    yield "score, times as fast as the peer", f"{float(peer[1]) / float(stored[1]):.2f}", ""


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("set", choices=["card", "paysim"])
    options.add_argument("file", type=Path)
    options.add_argument("--trees", type=int, default=100, help="that the peer trains")
    given = options.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = card if given.set == "card" else paysim
        print_table(["step", "seconds", "peak MB"], work(given.file, given.trees, Path(scratch)))
