"""What the store's memory adds to the time of `score`, beside a small store and a large one.

python -m benchmarks.risk_speed DATA [--stored 10000 1000000]
"""

import argparse
import tempfile
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from unittest.mock import patch

import pandas as pd

import fraudlang
from benchmarks.everything.generated_events import write_events
from benchmarks.measuring import medians, print_table, seconds
from fraudlang.decisions.risk import Knowledge
from fraudlang.scoring.events import EventSteps
from fraudlang.scoring.parsed_batch import ParsedBatch

DAY, ROUNDS, ACCOUNTS, JUDGED = 10_000, 3, 5000, 2000
_days = count()


def fill(workspace: fraudlang.Workspace, data: Path, at: Path, stored: int) -> None:
    """Store short events with accounts, and judge some."""
    workspace.train(write_events(data, at / "past.csv", 1000), at / "model")
    events = pd.read_csv(write_events(data, at / "stored.csv", stored, sentences=1))
    events["author"] = events.id % (stored // 10)
    events.to_csv(at / "stored.csv", index=False)
    workspace.score(at / "stored.csv", at / "model", source="site", account="author")
    workspace.label(events[:JUDGED][["id", "label"]], source="site")
    workspace.accounts(1)  # which indexes the verdicts


def one_round(workspace: fraudlang.Workspace, data: Path, at: Path) -> list[float]:
    """Time a new day's file with the memory cut out, with it, and with accounts as well."""

    def timed(**options: str) -> float:
        day = next(_days)
        events = pd.read_csv(write_events(data, file := at / f"day-{day}.csv", DAY))
        events.assign(id=f"{day}-" + events.id.astype(str), author=events.id % ACCOUNTS).to_csv(
            file, index=False
        )
        output = at / "scores.csv"
        return seconds(
            lambda: workspace.score(file, at / "model", output, source="site", **options)
        )

    with ExitStack() as without:
        without.enter_context(patch.object(ParsedBatch, "marks", lambda *_: []))
        without.enter_context(patch.object(EventSteps, "_recall", lambda *_: (Knowledge(), list)))
        bare = timed()
    return [bare, timed(), timed(account="author")]


def row(data: Path, stored: int) -> list[str]:
    with tempfile.TemporaryDirectory() as home, fraudlang.Workspace(home=home) as workspace:
        fill(workspace, data, Path(home), stored)
        bare, *others = medians(ROUNDS, lambda: one_round(workspace, data, Path(home)))
    return [f"{stored:,}", f"{bare:.1f}", *(f"{own:.1f} ({own / bare - 1:+.0%})" for own in others)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--stored", type=int, nargs="+", default=[10_000, 1_000_000])
    given = parser.parse_args()
    print_table(
        ["stored events", "seconds without memory", "with it", "with --account too"],
        (row(given.data, stored) for stored in given.stored),
    )
