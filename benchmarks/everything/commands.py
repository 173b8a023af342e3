"""The commands and scripts, in an order in which each finds what it needs."""

import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import FRAUDLANG, seconds_and_megabytes

Commands = dict[str, list[object]]  # the arguments that follow each name
_ROOT = Path(__file__).parents[2]
_ONE_EVENT = "Pay the registration fee by wire transfer today."


def daily(at: Path) -> Commands:
    """What an analyst runs every day, once there are models."""
    new, model, out = at / "new.csv", ("--model", at / "text"), ("-o", at / "out.csv")
    return {
        "score": [new, *model, *out],
        "explain": [_ONE_EVENT, *model],
        "explain --id": ["7", "--source", "new.csv", *model],
        "link": [new, *out],
        "report": [*model, "-o", at / "out.html"],
        "report --source": ["new.csv", *model, "-o", at / "out.html"],
        "sql review_queue": [],
        "transactions score": [at / "rows.csv", "--model", at / "rows", *out],
        "db status": [],
    }


def of_any_size(at: Path) -> Commands:
    past, new, rows = at / "past.csv", at / "new.csv", at / "rows.csv"
    model, out, spark = ("--model", at / "text"), ("-o", at / "out.csv"), ("--source", "spark")
    return {
        "train": [past, *model],
        "transactions train": [rows, "--model", at / "rows"],
        **daily(at),
        "evaluate": [new, *model],
        "threshold": [*model],
        "parse": [new, "-o", at / "out.conllu"],
        "link --known": [past, new, *out],
        "transactions compare": [rows],
        "score --engine spark": [new, *model, *out, *spark],
        "transactions train --engine spark": [rows, "--model", at / "spark"],
        "transactions score --engine spark": [rows, "--model", at / "rows", *out, *spark],
        "build_scripts/train_text_model.py": [past, at / "again"],
        "scoring_scripts/score_events.py": [new, at / "again"],
        "scoring_scripts/link_events.py": [new],
        "build_scripts/train_transaction_model.py": [rows, at / "rows"],
        "scoring_scripts/score_transactions.py": [rows, at / "rows"],
    }


def of_one_size(data: Path, at: Path) -> Commands:
    people, model = data / "enron/final_project_dataset.pkl", at / "people"
    return {
        "demo": [],
        "enron compare": [people],
        "enron train": [people, "--model", model],
        "enron score": [people, "--model", model],
        "build_scripts/train_enron_model.py": [people, model],
        "scoring_scripts/score_people.py": [people, model],
    }


def last(at: Path) -> Commands:
    """These empty the queue."""
    return {"label": [at / "new.csv", "--source", "new.csv"], "db forget": ["--source", "new.csv"]}


def backup_timings(at: Path) -> Iterator[tuple[str, str]]:
    yield from timings({"db backup": [at / "out.dump"]})
    anew: Commands = {"db start": [], "db url": [], "db restore": [at / "out.dump"], "db stop": []}
    yield from timings(anew, at / "new home")


def timings(commands: Commands, home: Path | None = None) -> Iterator[tuple[str, str]]:
    for name, arguments in commands.items():
        is_script = name.endswith(".py")
        start = [sys.executable, _ROOT / name] if is_script else [FRAUDLANG, *name.split()]
        taken, peak = seconds_and_megabytes(home, *start, *arguments)
        yield f"`{Path(name).name}`", f"{taken:.1f} s, {peak:,.0f} MB"
