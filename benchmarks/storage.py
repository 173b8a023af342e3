"""Bytes that an event of 30 words takes in tables and indexes after `fraudlang score`.

python -m benchmarks.storage DATA [--before FOLDER] [--events N] [--detail]
"""

import argparse
import csv
import io
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import print_table, read_rows
from fraudlang.io.writing.tables import open_output

WORDS, TRAINED_ON = 30, 400
CORPORA = ("reviews", "jobs")
_SIZES = """
    select relname, pg_relation_size(oid) + coalesce(pg_total_relation_size(reltoastrelid), 0)
    from pg_class where relnamespace = 'fraudlang'::regnamespace and relkind in ('r', 'i')
"""


def passages(data: Path, corpus: str) -> list[tuple[str, str]]:
    """Cut a corpus into distinct passages of 30 words, each with its text's label."""
    found = {}
    for row in read_rows(data / "text" / f"{corpus}.csv"):
        words = row["text"].split()
        for start in range(0, len(words) - WORDS + 1, WORDS):
            found[" ".join(words[start : start + WORDS])] = row["label"]
    return random.Random(0).sample(list(found.items()), len(found))


def write(file: Path, names: list[str], rows: list[tuple[str, str]]) -> Path:
    with open_output(file, dict.fromkeys(names, str)) as output:
        output.write((str(number), *row)[: len(names)] for number, row in enumerate(rows))
    return file


def added_bytes(tree: Path, past: Path, new: Path) -> dict[str, int]:
    """Train and score with the code in `tree`. Give what scoring adds to each table and index."""

    def command(*arguments: object) -> str:
        return subprocess.run(
            [sys.executable, "-m", "fraudlang", *map(str, arguments)],
            cwd=tree,
            env=os.environ | {"FRAUDLANG_HOME": home, "FRAUDLANG_DATABASE_URL": ""},
            capture_output=True,
            text=True,
            check=True,
        ).stdout

    def sizes() -> dict[str, int]:
        _, *rows = csv.reader(io.StringIO(command("sql", _SIZES, "--output", "-")))
        return {name: int(size) for name, size in rows}

    with tempfile.TemporaryDirectory() as home:
        command("train", past, "--model", model := Path(home) / "model")
        before = sizes()
        command("score", new, "--model", model, "--source", "site", "--output", f"{home}/out.csv")
        return {name: size - before[name] for name, size in sizes().items() if size > before[name]}


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("data", type=Path)
    options.add_argument("corpora", nargs="*", default=CORPORA)
    options.add_argument("--before", type=Path, help="the tree of an earlier commit")
    options.add_argument("--events", type=int, default=7000)
    options.add_argument("--detail", action="store_true", help="list each table and index")
    given = options.parse_args()
    trees = [Path(__file__).parents[1], *filter(None, [given.before])]
    table = []
    for corpus in given.corpora:
        rows = passages(given.data, corpus)
        scored = rows[TRAINED_ON:][: given.events]
        with tempfile.TemporaryDirectory() as folder:
            past = write(Path(folder) / "past.csv", ["id", "text", "label"], rows[:TRAINED_ON])
            new = write(Path(folder) / "new.csv", ["id", "text"], scored)
            found = [added_bytes(tree, past, new) for tree in trees]
        for sizes in found if given.detail else ():
            each = [(name, round(size / len(scored))) for name, size in sorted(sizes.items())]
            print_table((corpus, "bytes"), each)
        now, *before = (sum(sizes.values()) / len(scored) for sizes in found)
        compared = [cell for own in before for cell in (f"{own:,.0f}", f"{now / own:.2f}")]
        characters = sum(len(text) for text, _ in scored) / len(scored)
        table.append((corpus, f"{len(scored):,}", round(characters), f"{now:,.0f}", *compared))
    print_table(("", "events", "characters", "bytes", "before", "ratio")[: len(table[0])], table)


if __name__ == "__main__":
    main()
