"""`fraudlang report` with 100,000 stored scores, and its page in Chromium.

python -m benchmarks.report DATA
"""

import argparse
import shutil
import tempfile
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.measuring import FRAUDLANG, medians, print_table, read_rows, run, seconds
from fraudlang.io.reading.tables import open_table
from fraudlang.io.writing.tables import open_output

STORED, FILES = 100_000, 5
PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def write_files(data: Path, scratch: Path) -> list[list[object]]:
    """Make the input, and return the commands that store it."""
    jobs, text, cards = data / "text/jobs.csv", scratch / "text", scratch / "transactions"
    texts = [row["text"] for row in read_rows(jobs)]
    messages = cycle(row["text"] for row in read_rows(data / "text/sms.csv"))
    texts += [f"{next(messages)} Ref {number}" for number in range(len(texts), STORED)]
    commands: list[list[object]] = [["train", jobs, "--model", text]]
    for day in range(FILES):
        with open_output(file := scratch / f"day{day}.csv", {"id": int, "text": str}) as output:
            output.write(list(enumerate(texts))[day::FILES])
        commands.append(["score", file, "--model", text])
    with open_table(data / "transactions/creditcard.csv.gz") as table:
        rows = ([*row.values.values()] for row in table.rows())
        for name in ("past.csv", "new.csv"):
            with open_output(scratch / name, dict.fromkeys(table.columns, str)) as output:
                output.write(islice(rows, STORED))
    for step, name in (("train", "past.csv"), ("score", "new.csv")):
        commands.append(["transactions", step, scratch / name, "--model", cards])
    return commands


def measure(scratch: Path, kind: str) -> list[str]:
    file = scratch / f"{kind}.html"
    command = [FRAUDLANG, "report", "--model", scratch / kind, "--output", file]
    (writing,) = medians(3, lambda: [run(scratch / "home", *command)])
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()

        def until_painted(action: Callable[..., object], *arguments: str) -> float:
            return seconds(lambda: (action(*arguments), page.evaluate(PAINTED)))

        def one_round() -> list[float]:
            page.goto("about:blank")
            return [
                until_painted(page.goto, file.as_uri()),
                until_painted(page.keyboard.type, "j"),
                until_painted(page.fill, "#search", "fee"),
            ]

        in_browser = [f"{time:.2f} s" for time in medians(3, one_round)]
    return [kind, f"{writing:.1f} s", f"{file.stat().st_size / 1e6:.1f} MB", *in_browser]


def print_timings(scratch: Path) -> None:
    print_table(
        ["model", "whole command", "file", "opening", "next entry", "first search"],
        (measure(scratch, kind) for kind in ("text", "transactions")),
    )


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("data", type=Path)
    data = options.parse_args().data
    with tempfile.TemporaryDirectory() as folder:
        for arguments in write_files(data, Path(folder)):
            run(Path(folder, "home"), FRAUDLANG, *arguments)
        print_timings(Path(folder))
