"""Time, peak memory and accuracy of `train` on generated events of about 30 words.

python -m benchmarks.training DATA --events N [--before FOLDER] [--from-store]
"""

import argparse
import json
import resource
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import fraudlang
from benchmarks.measuring import print_table, read_rows, run, seconds_and_megabytes
from benchmarks.short_events import write_short_events
from fraudlang.evaluation.metrics import average_precision

_TEST_EVENTS = 10_000
_SCORE = """
import csv, json, sys, fraudlang
model = fraudlang.load_model(sys.argv[1])
scores = model.score([row["text"] for row in csv.DictReader(open(sys.argv[2]))])
json.dump([scores.tolist(), model.validation["average_precision"]], open(sys.argv[3], "w"))
"""


def measure(tree: Path, work: Path, home: Path, *given: object) -> list[float]:
    """Train with the code in `tree`, as a whole command, and test the model on new events."""
    python = "env", f"PYTHONPATH={tree.absolute()}", sys.executable, "-P"
    model, began = home.with_suffix(".model"), _processor_seconds()
    command = *python, "-m", "fraudlang", "train", *given, "--model", model
    taken, megabytes = seconds_and_megabytes(home, *command)
    used = _processor_seconds() - began
    run(home, *python, "-c", _SCORE, model, work / "test.csv", work / "scores.json")
    scores, reported = json.loads((work / "scores.json").read_text())
    fraud = np.array([row["label"] == "1" for row in read_rows(work / "test.csv")])
    found = average_precision(fraud, np.array(scores))
    return [taken, used, megabytes, reported, found, np.sum(scores) / fraud.sum()]


def rows(work: Path, before: Path | None, from_store: bool) -> Iterator[list[str]]:
    def row(name: str, figures: list[float]) -> list[str]:
        return [name, *(f"{own:,.0f}" for own in figures[:3]), *(f"{f:.3f}" for f in figures[3:])]

    tree = Path(fraudlang.__file__).parents[1]
    yield row("`train`", now := measure(tree, work, work / "now", work / "events.csv"))
    if from_store:
        yield row("`train --from-store`", measure(tree, work, work / "now", "--from-store"))
    if before:
        yield row("before", then := measure(before, work, work / "then", work / "events.csv"))
        yield ["ratio", *(f"{a / b:.2f}" for a, b in zip(now[:3], then, strict=False)), "", "", ""]


def _processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("data", type=Path)
    options.add_argument("--events", type=int, default=100_000)
    options.add_argument("--before", type=Path, help="a checkout of an earlier commit")
    options.add_argument("--from-store", action="store_true", help="then retrain from the store")
    given = options.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        write_short_events(given.data, Path(folder, "events.csv"), given.events)
        write_short_events(given.data, Path(folder, "test.csv"), _TEST_EVENTS, seed=1)
        print_table(
            [
                *(f"{given.events:,} events", "seconds", "CPU seconds", "peak MB"),
                *("AP reported", "AP on new events", "frauds foretold / found"),
            ],
            rows(Path(folder), given.before, given.from_store),
        )
