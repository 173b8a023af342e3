"""What the store's memory adds to the time of `score`, beside a small store and a large one.

python -m benchmarks.risk_speed DATA [--stored 10000 1000000] [--keep DIR] [--rounds 3]
"""

import argparse
import tempfile
import uuid
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import pandas as pd

import fraudlang
from benchmarks.everything.generated_events import write_events
from benchmarks.filling import fill
from benchmarks.measuring import medians, print_table, seconds
from fraudlang.decisions.risk import Knowledge
from fraudlang.scoring.events import EventSteps
from fraudlang.scoring.parsed_batch import ParsedBatch

DAY, ACCOUNTS = 10_000, 5000


def one_round(workspace: fraudlang.Workspace, data: Path, at: Path) -> list[float]:
    """Time a new day's file with the memory cut out, with it, and with accounts as well."""

    def timed(**options: str) -> float:
        day = uuid.uuid4().hex[:8]
        events = pd.read_csv(write_events(data, file := at / f"day-{day}.csv", DAY))
        events.assign(id=f"{day}-" + events.id.astype(str), author=events.id % ACCOUNTS).to_csv(
            file, index=False
        )
        output = at / "scores.csv"
        return seconds(
            lambda: workspace.score(file, at / "model", output, source="site", **options)
        )

    with ExitStack() as without:
        without.enter_context(patch.object(ParsedBatch, "marks", []))
        without.enter_context(patch.object(EventSteps, "_recall", lambda *_: (Knowledge(), list)))
        bare = timed()
    return [bare, timed(), timed(account="author")]


def ban_scammers(workspace: fraudlang.Workspace, data: Path, at: Path) -> None:
    """Add real writers. Generated ones have no style, so alone they are compared with nobody."""
    mails = pd.read_csv(data / "text/scammers-known.csv")
    workspace.score(mails, at / "model", source="scammers", account="author")
    workspace.label(mails[["id"]].assign(label="fraud"), source="scammers")
    workspace.score(mails[:1], at / "model", source="scammers", account="author")  # learns them


def row(data: Path, stored: int, folder: Path, rounds: int) -> list[str]:
    with fraudlang.Workspace(home=(home := folder / str(stored))) as workspace:
        fill(workspace, data, home, stored)
        ban_scammers(workspace, data, home)
        bare, *others = medians(rounds, lambda: one_round(workspace, data, home))
    return [f"{stored:,}", f"{bare:.1f}", *(f"{own:.1f} ({own / bare - 1:+.0%})" for own in others)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--stored", type=int, nargs="+", default=[10_000, 1_000_000])
    parser.add_argument("--keep", type=Path, help="a folder to keep the filled stores in")
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        print_table(
            ["stored events", "seconds without memory", "with it", "with --account too"],
            (
                row(given.data, stored, given.keep or Path(scratch), given.rounds)
                for stored in given.stored
            ),
        )
