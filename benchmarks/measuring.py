"""Time whole commands, and watch their memory."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from fraudlang.reading.tables import open_table

FRAUDLANG = str(Path(sys.executable).with_name("fraudlang"))


def read_rows(path: Path) -> list[dict[str, str]]:
    with open_table(path) as table:
        return [row.values for row in table.rows()]


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def start(home: Path, *command: object) -> subprocess.Popen[bytes]:
    environment = os.environ | {"FRAUDLANG_HOME": str(home), "FRAUDLANG_DATABASE_URL": ""}
    return subprocess.Popen(
        list(map(str, command)), env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )


def finish(process: subprocess.Popen[bytes]) -> None:
    _, messages = process.communicate()
    if process.returncode:
        raise SystemExit(messages.decode())


def run(home: Path, *command: object) -> float:
    """The command's wall time in seconds."""
    return seconds(lambda: finish(start(home, *command)))


def seconds_and_megabytes(home: Path, *command: object) -> tuple[float, float]:
    """The peak leaves out the database server. Linux never reports less than the caller held."""
    os.sync()  # so that no step pays for the last one's writing
    began = time.perf_counter()
    process = start(home, *command)
    messages = process.stderr.read() if process.stderr else b""
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(messages.decode())
    return time.perf_counter() - began, usage.ru_maxrss * 1024 / 1e6


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def medians(rounds: int, one_round: Callable[[], Sequence[float]]) -> list[float]:
    """Rivals take turns within a round, so that drift in the machine's speed hits all alike."""
    return [statistics.median(c) for c in zip(*(one_round() for _ in range(rounds)), strict=True)]


def peak_megabytes(home: Path, *command: object) -> float:
    """The peak of the command, its children and the database server together (Linux)."""
    process = start(home, *command)
    peak = 0
    while process.poll() is None:
        total = 0
        for other in psutil.process_iter():
            with suppress(psutil.Error):
                ours = process.pid in (other.pid, other.ppid())
                if ours or other.cwd().startswith(str(home)):
                    total += other.memory_full_info().pss
        peak = max(peak, total)
        time.sleep(0.1)
    finish(process)
    return peak / 1e6
