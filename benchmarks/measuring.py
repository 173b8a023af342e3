"""Time whole commands, and watch their memory."""

import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from fraudlang.io.reading.tables import open_table

FRAUDLANG = str(Path(sys.executable).with_name("fraudlang"))
# A small process starts the command, since Linux counts the parent's memory in a child's peak.
_METER = """
import resource, subprocess, sys, time
began = time.perf_counter()
status = subprocess.call(sys.argv[2:])
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
open(sys.argv[1], "w").write(f"{time.perf_counter() - began} {peak}")
sys.exit(status)
"""


def read_rows(path: Path) -> list[dict[str, str]]:
    with open_table(path) as table:
        return [row.values for row in table.rows()]


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def start(home: Path | None, *command: object) -> subprocess.Popen[bytes]:
    """With no `home`, on this process's own store."""
    store = {"FRAUDLANG_HOME": str(home), "FRAUDLANG_DATABASE_URL": ""} if home else {}
    environment = os.environ | store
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


@contextmanager
def running(arguments: list[str], workers: int, **variables: str) -> Iterator[tuple[int, int]]:
    """Start a server, and give its port and its process's id."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", *arguments, f"--port={port}", f"--workers={workers}"]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, env=os.environ | variables, stdout=quiet) as server:
        try:
            while server.poll() is None:
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)
            yield port, server.pid
        finally:
            server.terminate()


def seconds_and_megabytes(home: Path | None, *command: object) -> tuple[float, float]:
    """The peak is that of the largest process that the command waits for, so not the database's."""
    os.sync()  # so that no step pays for the last one's writing
    with tempfile.NamedTemporaryFile("r") as report:
        finish(start(home, sys.executable, "-S", "-c", _METER, report.name, *command))
        taken, kibibytes = map(float, report.read().split())
    return taken, kibibytes * 1024 / 1e6


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def duration(taken: float) -> str:
    return f"{1000 * taken:.0f} ms" if taken < 1 else f"{taken:.1f} s"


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
