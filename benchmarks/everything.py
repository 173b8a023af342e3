"""Time every command, script, Python call and shipped query, on a small and a large input.

python -m benchmarks.everything DATA [commands million]
"""

import argparse
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

import fraudlang
from benchmarks.measuring import (
    FRAUDLANG,
    medians,
    print_table,
    read_rows,
    seconds,
    seconds_and_megabytes,
)
from benchmarks.paysim_rows import write_paysim
from benchmarks.text_corpora import scratch_store
from fraudlang.store.connection import open_store
from fraudlang.store.queries import query_text, run_query, shipped_queries
from fraudlang.writing.tables import open_output

_SIZES = ((100, 30_000), (10_000, 1_000_000))  # events, and transactions
_ROOT = Path(__file__).parents[1]
_ONE_EVENT = "Pay the registration fee by wire transfer today."
_COPIES = """
    create temporary table copies on commit drop as
    select event_key, md5(event_key::text || n)::uuid as key, n
    from scores, generate_series(1, 1000000 / (select count(*) from scores) - 1) n;
    insert into event_versions (
        event_key, lineage, source, event_id, description, fields, text_hash, parser, last_run
    )
    select key, key, source, event_id || '-' || n, description, fields, text_hash, parser, last_run
    from copies join event_versions using (event_key);
    insert into scores
    select key, model, key, parser, status, score, flagged, bias, sentence_scores,
        sentence_contributions, contributions, column_contributions, by_passage, last_run
    from copies join scores using (event_key);
    analyze
"""


def write_events(jobs: list[dict[str, str]], file: Path, count: int, sentences: int) -> None:
    """Distinct events, each of random sentences from adverts of one class."""
    random = np.random.default_rng(list(file.name.encode()))
    pools: dict[str, list[str]] = {"0": [], "1": []}
    for row in jobs:
        pools[row["label"]] += re.findall(r"[A-Z][^.]{20,200}\.", row["text"])
    with open_output(file, dict.fromkeys(("id", "text", "label", "author"), str)) as output:
        for number in range(count):
            pool = pools[label := str(int(number % 5 == 0))]
            text = " ".join(pool[i] for i in random.integers(len(pool), size=sentences))
            output.write([(str(number), f"{text} Ref {number}.", label, f"a{number % 10}")])


def _commands(data: Path, at: Path) -> dict[str, list[object]]:
    past, new, model, out = at / "past.csv", at / "new.csv", at / "text", at / "out.csv"
    rows, people = at / "rows.csv", data / "enron/final_project_dataset.pkl"
    commands: dict[str, list[object]] = {
        "train": [past, "--model", model],
        "score": [new, "--model", model, "-o", out],
        "explain": [_ONE_EVENT, "--model", model],
        "evaluate": [new, "--model", model],
        "threshold": ["--model", model],
        "parse": [new, "-o", at / "out.conllu"],
        "link": [new, "-o", out],
        "link --known": [past, new, "-o", out],
        "report": ["--model", model, "-o", at / "out.html"],
        "sql": ["review_queue"],
        "label": [past, "--source", "past.csv"],
        "transactions train": [rows, "--model", at / "rows"],
        "transactions score": [rows, "--model", at / "rows", "-o", out],
        "enron train": [people, "--model", at / "people"],
        "enron score": [people, "--model", at / "people"],
        "db backup": [at / "out.dump"],
    }
    scripts: dict[str, list[object]] = {
        "build_scripts/train_text_model.py": [past, model],
        "scoring_scripts/score_events.py": [new, model],
        "build_scripts/train_transaction_model.py": [rows, at / "rows"],
        "scoring_scripts/score_transactions.py": [rows, at / "rows"],
        "build_scripts/train_enron_model.py": [people, at / "people"],
        "scoring_scripts/score_people.py": [people, at / "people"],
    }
    return {name: [FRAUDLANG, *name.split(), *rest] for name, rest in commands.items()} | {
        Path(name).name: [sys.executable, _ROOT / name, *rest] for name, rest in scripts.items()
    }


def _milliseconds(work: Callable[[], object], rounds: int = 5) -> str:
    return f"{1000 * medians(rounds, lambda: [seconds(work)])[0]:,.1f} ms"


def _query_time(name: str, rounds: int = 5, **settings: str) -> str:
    """On an open connection, as in psql or a BI tool."""

    def ask() -> None:
        with run_query(store, query_text(name, settings), settings, write=False) as found:
            list(found.rows)

    with open_store() as store:
        return _milliseconds(ask, rounds)


def timings(data: Path, at: Path, events: int, transactions: int) -> dict[str, str]:
    jobs = read_rows(data / "text/jobs.csv")
    for name in ("past.csv", "new.csv"):
        write_events(jobs, at / name, events, sentences=4)
    write_paysim(at / "rows.csv", transactions)
    found = {}
    for name, command in _commands(data, at).items():
        if ("enron" in name or "people" in name) and events != _SIZES[0][0]:
            continue  # that table has one size
        taken, peak = seconds_and_megabytes(Path(os.environ["FRAUDLANG_HOME"]), *command)
        found[f"`{name}`"] = f"{taken:.1f} s, {peak:,.0f} MB"
    model, texts = fraudlang.load_model(at / "text"), [r["text"] for r in read_rows(at / "new.csv")]
    found["`load_model`"] = _milliseconds(lambda: fraudlang.load_model(at / "text"))
    found["`model.score`, all"] = _milliseconds(lambda: model.score(texts), 1)
    for name, call in (("score", lambda text: model.score([text])), ("explain", model.explain)):
        each = iter(texts)
        found[f"`model.{name}`, one"] = _milliseconds(partial(_next_with, call, each), 99)
    return found | {f"query `{name}`": _query_time(name, 1) for name in shipped_queries()}


def _next_with(call: Callable[[str], object], texts: Iterator[str]) -> None:
    call(next(texts))


def million(data: Path, at: Path) -> Iterator[list[str]]:
    """10,000 one-sentence events are scored, and then copied a hundredfold inside the server."""
    jobs = read_rows(data / "text/jobs.csv")
    for name, count in (("past.csv", 500), ("new.csv", 10_000)):
        write_events(jobs, at / name, count, sentences=1)
    fraudlang.score(at / "new.csv", fraudlang.train(at / "past.csv", at / "text"))
    fraudlang.sql(_COPIES, write=True)
    yield ["review_queue", _query_time("review_queue")]
    yield ["event_evidence", _query_time("event_evidence", event_id="77-7")]


def main(data: Path, parts: list[str]) -> None:
    if "commands" in parts:
        columns = []
        for sizes in _SIZES:
            with scratch_store(), tempfile.TemporaryDirectory() as folder:
                columns.append(timings(data, Path(folder), *sizes))
        header = ["", *("{:,} events, {:,} transactions".format(*sizes) for sizes in _SIZES)]
        print_table(header, ([name, *(c.get(name, "") for c in columns)] for name in columns[0]))
    if "million" in parts:
        with scratch_store(), tempfile.TemporaryDirectory() as folder:
            print_table(["query", "a million events"], million(data, Path(folder)))


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("data", type=Path)
    options.add_argument("parts", nargs="*", default=["commands", "million"])
    given = options.parse_args()
    main(given.data, given.parts)
