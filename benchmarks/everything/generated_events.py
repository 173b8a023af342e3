"""Generate events from real sentences. For timing only, never for accuracy."""

import re
from pathlib import Path

import numpy as np

from benchmarks.measuring import read_rows
from fraudlang.io.writing.tables import open_output

COLUMNS = dict.fromkeys(("id", "text", "label", "author", "to"), str)


def write_events(data: Path, file: Path, count: int, sentences: int = 4) -> Path:
    """Distinct events, each of random sentences from adverts of one class. A fifth are fraud."""
    random = np.random.default_rng(list(file.name.encode()))
    pools: dict[str, list[str]] = {"0": [], "1": []}
    for row in read_rows(data / "text/jobs.csv"):
        pools[row["label"]] += re.findall(r"[A-Z][^.]{20,200}\.", row["text"])
    with open_output(file, COLUMNS) as output:
        for number in range(count):
            pool = pools[label := str(int(number % 5 == 0))]
            text = " ".join(pool[i] for i in random.integers(len(pool), size=sentences))
            author, to = f"a{number % 10}", f"a{number % 7}"
            output.write([(str(number), f"{text} Ref {number}.", label, author, to)])
    return file
