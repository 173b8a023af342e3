"""How quickly `fraudlang link --known` answers. Run it through `benchmarks.writers`."""

import re
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.measuring import print_table, read_rows, run, seconds
from fraudlang.linking.writers import KnownWriters

WRITERS, TEXTS_EACH, SENTENCES = 10_000, 5, 6


def speed(folder: Path) -> None:
    """Whole commands on the Reuters files, from an empty store and again."""
    known, questioned = folder / "authors-known.csv", folder / "authors-questioned.csv"
    with tempfile.TemporaryDirectory() as name:
        home = Path(name) / "home"
        command = (sys.executable, "-m", "fraudlang", "link", questioned, "--known", known)
        cold, warm = run(home, *command), run(home, *command)
        peer = run(home, sys.executable, "-m", "benchmarks.writer_peers", known, questioned)
    times = {"link, new texts": cold, "link, stored texts": warm, "SVM, untuned": peer}
    rows = ((name, f"{time:.1f}", f"{peer / time:.2f}") for name, time in times.items())
    print_table(("", "seconds", "times the SVM's speed"), rows)


def scale(folder: Path) -> None:
    """Made-up writers, whose texts are random sentences from real letters: it shows only cost."""
    letters = " ".join(row["text"] for row in read_rows(folder / "letters.csv"))
    sentences = [own for own in re.split(r"(?<=[.?!])\s+", letters) if 40 < len(own) < 300]
    random = np.random.default_rng(0)

    def texts(count: int) -> list[str]:
        drawn = random.integers(len(sentences), size=(count, SENTENCES))
        return [" ".join(sentences[number] for number in own) for own in drawn]

    known = [(str(n), text) for n in range(WRITERS) for text in texts(TEXTS_EACH)]
    began, used = time.perf_counter(), time.process_time()
    writers = KnownWriters(known)
    taken, used = time.perf_counter() - began, time.process_time() - used
    print(f"{len(known):,} texts learnt in {taken:.0f} s, with {used:.0f} s of CPU")
    used = time.process_time()
    times = [seconds(lambda: writers.compare([texts(3)], habits=True)) for _ in range(30)]
    print(f"an account of 3: median {np.median(times):.3f} s, slowest {max(times):.3f} s")
    print(f"its mean CPU time: {(time.process_time() - used) / len(times):.3f} s")
    print(f"one more writer: {seconds(lambda: writers.extended([('new', texts(1)[0])])):.1f} s")
    print(f"peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB")
