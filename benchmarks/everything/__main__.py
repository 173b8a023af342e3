"""Time every command, script, Python call and shipped query, with its peak memory.

python -m benchmarks.everything DATA [small large million]
"""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from benchmarks.everything import commands, million, python_calls, queries
from benchmarks.everything.generated_events import write_events
from benchmarks.measuring import print_table
from benchmarks.paysim_rows import write_paysim
from benchmarks.text_corpora import scratch_store

_SIZES = {"small": (100, 30_000), "large": (10_000, 1_000_000)}  # events, and transactions


def timings(data: Path, at: Path, size: str) -> Iterator[tuple[str, str]]:
    if size == "million":
        return million.timings(data, at)
    events, transactions = _SIZES[size]
    for name in ("past.csv", "new.csv"):
        write_events(data, at / name, events)
    write_paysim(at / "rows.csv", transactions)
    one_size = commands.of_one_size(data, at) if size == "small" else {}
    return chain(
        commands.timings(commands.of_any_size(at) | one_size),
        python_calls.timings(at),
        queries.timings(),
        commands.backup_timings(at),
        commands.timings(commands.last(at)),
    )


def main(data: Path, sizes: list[str]) -> None:
    table: dict[str, dict[str, str]] = {}
    for size in sizes:
        with scratch_store(), tempfile.TemporaryDirectory() as folder:
            for name, figures in timings(data, Path(folder), size):
                print(f"{size}: {name}: {figures}", file=sys.stderr, flush=True)
                table.setdefault(name, {})[size] = figures
    rows = ([name, *(found.get(size, "") for size in sizes)] for name, found in table.items())
    print_table(["", *sizes], rows)


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("data", type=Path)
    options.add_argument("sizes", nargs="*", default=[*_SIZES, "million"])
    given = options.parse_args()
    main(given.data, given.sizes)
