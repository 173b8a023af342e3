"""`fraudlang link` on generated adverts with planted campaigns, beside datasketch's MinHash LSH.

python -m benchmarks.campaigns DATA [--events N]
"""

import argparse
import random
import re
import tempfile
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from datasketch import MinHash, MinHashLSH

from benchmarks.measuring import FRAUDLANG, peak_megabytes, print_table, read_rows, run, seconds
from fraudlang.evaluation.splits import linked_groups
from fraudlang.io.writing.tables import open_output
from fraudlang.store.connection import Store

FOOTER = "Questions? help@market.example"
FORGET_CAMPAIGNS = "truncate campaign_members, campaign_ties"
FORGET_MARKS = """
    truncate mark_holders;
    update event_versions set is_filed = false, contacts = null, sketch = null,
        run_1 = null, run_2 = null, run_3 = null
"""
PHONE_FORMS = ("0{} {} {}", "+44 {}-{}-{}", "(0{}) {}{}", "0044{}{}{}")


def generate(words: list[str], events: int) -> list[tuple[str, int, str]]:
    """Each advert's text, campaign and kind. One in five is in a campaign; the largest has 3%."""
    chance, numbers = random.Random(0), count()

    def advert() -> list[str]:
        return [word + "." * (n % 10 == 9) for n, word in enumerate(chance.choices(words, k=40))]

    adverts: list[tuple[str, int, str]] = []
    while len(adverts) < events / 5:
        number, base = next(numbers), advert()
        kind = "contact" if number % 2 else "wording"
        phone = [chance.randrange(7000, 8000), *chance.choices(range(100, 1000), k=2)]
        for _ in range(chance.choice((2, 2, 3, 5, 10, 50)) if number else events * 3 // 100):
            if kind == "contact":
                text = [*advert(), "Call", chance.choice(PHONE_FORMS).format(*phone)]
            else:
                text = base.copy()
                for place in chance.sample(range(len(text)), 2):
                    text[place] = chance.choice(words)
            adverts.append((" ".join(text), number, kind))
    adverts += [(" ".join(advert()), next(numbers), "") for _ in range(events - len(adverts))]
    chance.shuffle(adverts)
    return [(f"{text}\n{FOOTER}", number, kind) for text, number, kind in adverts]


def datasketch_sketches(file: Path) -> list[MinHash]:
    texts = [re.findall(r"\w+", row["text"].lower()) for row in read_rows(file)]
    runs = ([" ".join(t[n : n + 3]).encode() for n in range(len(t) - 2)] for t in texts)
    return list(MinHash.generator(runs, num_perm=72))


def datasketch_groups(sketches: list[MinHash]) -> list[int]:
    index, pairs = MinHashLSH(threshold=0.5, num_perm=72), []
    for row, sketch in enumerate(sketches):
        pairs += [(row, other) for other in index.query(sketch)[:3]]
        index.insert(row, sketch, check_duplication=False)
    return linked_groups(len(sketches), *np.transpose(pairs)).tolist()


def pair_figures(found: Sequence[Hashable], adverts: list[tuple[str, int, str]]) -> list[str]:
    """Precision, and recall for each kind of campaign, over pairs of adverts."""

    def pairs(groups: Iterable[Hashable]) -> int:
        return sum(size * (size - 1) // 2 for size in Counter(groups).values())

    both = [(group, number, kind) for group, (_, number, kind) in zip(found, adverts, strict=True)]
    recalls = [
        pairs(row for row in both if row[2] == kind) / pairs(r[1] for r in both if r[2] == kind)
        for kind in ("wording", "contact")
    ]
    return [f"{figure:.4f}" for figure in (pairs(both) / pairs(found), *recalls)]


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("data", type=Path)
    options.add_argument("--events", type=int, default=100_000)
    given = options.parse_args()
    jobs = " ".join(row["text"] for row in read_rows(given.data / "text" / "jobs.csv"))
    adverts = generate(re.findall(r"\b[a-z]+\b", jobs), given.events)
    with tempfile.TemporaryDirectory() as name:
        home, file, output = (Path(name) / part for part in ("home", "adverts.csv", "links.csv"))
        with open_output(file, {"id": int, "text": str}) as written:
            written.write(enumerate(text for text, _, _ in adverts))
        command = (FRAUDLANG, "link", file, "--output", output)
        peaks: list[float] = []
        theirs: list[int] = []
        sketches: list[MinHash] = []

        def link_after(forgetting: str) -> list[Any]:
            """Give the seconds and the quality of `link`, once the store has lost its answer."""
            with Store(home=home) as store:
                with store.begin() as connection:
                    connection.exec_driver_sql(forgetting)
                store.maintain("vacuum (full, analyze)", "event_versions")
            return [run(home, *command), *quality()]

        def quality() -> list[str]:
            found = [row["campaign"] or -int(row["id"]) for row in read_rows(output)]
            return pair_figures(found, adverts)

        first = seconds(lambda: peaks.append(peak_megabytes(home, *command)))
        cold: list[Any] = [first, *quality()]
        unmarked = link_after(f"{FORGET_CAMPAIGNS}; {FORGET_MARKS}")
        marked = link_after(FORGET_CAMPAIGNS)
        sketching = seconds(lambda: sketches.extend(datasketch_sketches(file)))
        grouping = seconds(lambda: theirs.extend(datasketch_groups(sketches)))
    peers = pair_figures(theirs, adverts)
    rows: list[tuple] = [
        (f"link, new texts ({peaks[0]:.0f} MB)", None, *cold),
        ("link, stored texts", sketching + grouping, *unmarked),
        ("datasketch, from texts", None, sketching + grouping, *peers),
        ("link, stored sketches", grouping, *marked),
        ("datasketch, from its sketches", None, grouping, *peers),
    ]
    print_table(
        ("", "seconds", "against datasketch", "precision", "recall: wording", "recall: contacts"),
        (
            (name, f"{taken:.1f}", f"{peer / taken:.2f}x" if peer else "", *figures)
            for name, peer, taken, *figures in rows
        ),
    )
