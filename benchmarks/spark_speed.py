"""Time whole commands on Spark beside the local engine, with their peak memory (Linux).

python -m benchmarks.spark_speed text DATA/text/letters.csv --copies 10
python -m benchmarks.spark_speed score GENERATED.csv
python -m benchmarks.spark_speed train GENERATED.csv

Make GENERATED.csv with benchmarks.paysim_rows. An engine is given as ENGINE:CORES.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.measuring import FRAUDLANG, finish, print_table, read_rows, run, start
from benchmarks.paysim_rows import write_paysim
from fraudlang.io.writing.tables import open_output

Command = list[object]
_DEMO = Path(__file__).parents[1] / "fraudlang" / "demo" / "past_listings.jsonl"


def text(file: Path, copies: int, folder: Path) -> Command:
    """Every copy is distinct, and every run has an empty store, so that each text is parsed."""
    rows = read_rows(file)
    with open_output(corpus := folder / "corpus.csv", {"id": str, "text": str}) as output:
        for copy in range(copies):
            output.write((f"{copy}-{row['id']}", f"{row['text']} Copy {copy}.") for row in rows)
    run(folder / "home", FRAUDLANG, "train", _DEMO, "--model", folder / "model")
    return ["score", corpus, "--model", folder / "model", "--output", folder / "scores.parquet"]


def score(file: Path, _: int, folder: Path) -> Command:
    write_paysim(past := folder / "past.csv", 1_000_000, seed=1)
    run(folder / "home", FRAUDLANG, "transactions", "train", past, "--model", folder / "model")
    output = ["--output", folder / "scores.parquet", "--no-store"]
    return ["transactions", "score", file, "--model", folder / "model", *output]


def train(file: Path, _: int, folder: Path) -> Command:
    return ["transactions", "train", file, "--model", folder / "model"]


def measured(home: Path, cores: int, command: Command) -> tuple[float, float]:
    """Seconds, and the peak of all its processes in MB, held to so many cores."""
    allowed = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
    began, peak = time.perf_counter(), 0
    process = start(home, "taskset", "--cpu-list", allowed, FRAUDLANG, *command)
    looked = began
    while process.poll() is None:
        time.sleep(0.05)
        if time.perf_counter() - looked > 0.5:  # looking takes time from the command
            with suppress(psutil.Error):
                family = [top := psutil.Process(process.pid), *top.children(recursive=True)]
                ours = [each for each in family if each.name() != "postgres"]
                peak = max(peak, sum(each.memory_full_info().pss for each in ours))
            looked = time.perf_counter()
    seconds = time.perf_counter() - began
    finish(process)
    return seconds, peak / 1e6


def lines(command: Command, engines: Sequence[str], folder: Path) -> Iterator[list[str]]:
    first = 0.0
    for number, choice in enumerate(engines):
        engine, cores = choice.split(":")
        os.sync()  # so that no run pays for the last one's writing
        home = folder / f"home-{number}"
        seconds, peak = measured(home, int(cores), [*command, "--engine", engine])
        first = first or seconds
        yield [engine, cores, f"{seconds:.1f}", f"{first / seconds:.2f}", f"{peak:,.0f}"]


if __name__ == "__main__":
    jobs: dict[str, Callable[[Path, int, Path], Command]] = {
        job.__name__: job for job in (text, score, train)
    }
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("job", choices=jobs)
    options.add_argument("file", type=Path)
    options.add_argument("--copies", type=int, default=10)
    options.add_argument("--engines", nargs="+", default=["local:2", "spark:2", "spark:1"])
    given = options.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        timed = jobs[given.job](given.file, given.copies, Path(scratch))
        header = ["engine", "cores", "seconds", "speed against the first", "peak MB"]
        print_table(header, lines(timed, given.engines, Path(scratch)))
