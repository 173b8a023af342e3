"""Time every command, script, request, page, Python call and shipped query.

python -m benchmarks.everything DATA [small large million] [--keep DIR]
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import fraudlang
from benchmarks.everything import commands, python_calls, queries, site
from benchmarks.everything.generated_events import write_events
from benchmarks.filling import fill
from benchmarks.measuring import print_table
from benchmarks.paysim_rows import write_paysim

_MILLION = 1_000_000
# The events and transactions of a day's files.
_SIZES = {"small": (100, 30_000), "large": (10_000, _MILLION), "million": (100, 30_000)}


def timings(data: Path, at: Path, size: str) -> Iterator[tuple[str, str]]:
    """Work through a team's day in the store at `at`."""
    events, transactions = _SIZES[size]
    for name in ("past.csv", "new.csv", "signed.csv"):
        write_events(data, at / name, events)
    write_paysim(at / "rows.csv", transactions)
    if size != "million":
        yield from commands.timings(commands.training(at))
    yield from commands.timings(commands.daily(at))
    yield from queries.timings()
    yield from site.timings(at)
    if size != "million":
        yield from commands.timings(commands.of_any_size(at))
        yield from python_calls.timings(at)
        yield from commands.timings(commands.backup(at))
        yield from commands.timings(commands.in_a_new_home(at), at / "new home")
    if size == "small":
        yield from commands.timings(commands.of_one_size(data, at))
    yield from commands.timings(commands.after_review(at))


def fill_with_millions(workspace: fraudlang.Workspace, data: Path, at: Path) -> None:
    """Store a million events and a million transactions, unless an earlier run has."""
    fill(workspace, data, at, _MILLION)
    if not (at / "rows").exists():
        write_paysim(rows := at / "stored-rows.csv", _MILLION, seed=1)
        model = workspace.train(rows, at / "rows", kind="transactions")
        workspace.score(rows, model, at / "out.csv")


def main(data: Path, sizes: list[str], keep: Path | None) -> None:
    table: dict[str, dict[str, str]] = {}
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            at = keep.absolute() if keep and size == "million" else Path(folder)
            os.environ.update(FRAUDLANG_HOME=str(at), FRAUDLANG_DATABASE_URL="")
            with fraudlang.Workspace() as workspace:
                workspace.sql("select 1")  # so that the server stays up between the commands
                if size == "million":
                    fill_with_millions(workspace, data, at)
                for name, figures in timings(data, at, size):
                    print(f"{size}: {name}: {figures}", file=sys.stderr, flush=True)
                    table.setdefault(name, {})[size] = figures
    rows = ([name, *(found.get(size, "") for size in sizes)] for name, found in table.items())
    print_table(["", *sizes], rows)


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("data", type=Path)
    options.add_argument("sizes", nargs="*", default=[*_SIZES])
    options.add_argument("--keep", type=Path, help="a folder to keep the store of a million in")
    given = options.parse_args()
    main(given.data, given.sizes, given.keep)
