"""Time the commands and scripts, in an order in which each finds what it needs."""

import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import FRAUDLANG, seconds_and_megabytes

Commands = dict[str, list[object]]  # the arguments that follow each name
_ROOT = Path(__file__).parents[2]
_ONE_EVENT = "Pay the registration fee by wire transfer today."


def training(at: Path) -> Commands:
    return {
        "train": [at / "past.csv", "--model", at / "model"],
        "transactions train": [at / "rows.csv", "--model", at / "rows"],
    }


def daily(at: Path) -> Commands:
    """List what a team runs every day, once there are models."""
    new, model, out = at / "new.csv", ("--model", at / "model"), ("-o", at / "out.csv")
    one, fees = ("7", "--source", "new.csv"), ("fees", "--triple", "obj pay*|wire fee")
    return {
        "score": [new, *model, *out],
        "score --account": ["author", at / "signed.csv", *model, *out],
        "transactions score": [at / "rows.csv", "--model", at / "rows", *out],
        "explain": [_ONE_EVENT, *model],
        "explain --id": [*one, *model],
        "case": [*one],
        "accounts": [],
        "hands --latest 500": [],
        "waves": [],
        "similar": ["--id", *one],
        "suggest": [*model, "--source", "new.csv"],
        "rule test": [*fees, *out],
        "rule add": [*fees, "--action", "review"],
        "rule list": [],
        "rule remove": ["fees"],
        "report": [*model, "-o", at / "out.html"],
        "report --source": ["new.csv", *model, "-o", at / "out.html"],
        "sql queue": [],
        "threshold": [*model, "--recall", "0.9"],
        "db status": [],
    }


def of_any_size(at: Path) -> Commands:
    past, new, rows = at / "past.csv", at / "new.csv", at / "rows.csv"
    model, out, spark = ("--model", at / "model"), ("-o", at / "out.csv"), ("--source", "spark")
    return {
        "evaluate": [new, *model],
        "parse": [new, "-o", at / "out.conllu"],
        "link": [new, *out],  # not beside the million, whose copies would all be campaigns
        "link --known": [past, new, *out],
        "people": [at / "signed.csv", "--sender", "author", "--recipients", "to", *model, *out],
        "transactions compare": [rows],
        "score --engine spark": [new, *model, *out, *spark],
        "transactions train --engine spark": [rows, "--model", at / "spark"],
        "transactions score --engine spark": [rows, "--model", at / "rows", *out, *spark],
    }


def of_one_size(data: Path, at: Path) -> Commands:
    """List the commands whose input does not grow, and the scripts, which only call commands."""
    people, model = data / "enron/final_project_dataset.pkl", at / "people"
    past, new, rows = at / "past.csv", at / "new.csv", at / "rows.csv"
    return {
        "demo": [],
        "users add": ["ann", "--role", "reviewer"],
        "users link": ["ann"],
        "users list": [],
        "users revoke": ["ann"],
        "enron compare": [people],
        "enron train": [people, "--model", model],
        "enron score": [people, "--model", model],
        "build_scripts/train_enron_model.py": [people, model],
        "scoring_scripts/score_people.py": [people, model],
        "build_scripts/train_text_model.py": [past, at / "again"],
        "scoring_scripts/score_events.py": [new, at / "again"],
        "scoring_scripts/link_events.py": [new],
        "build_scripts/train_transaction_model.py": [rows, at / "rows again"],
        "scoring_scripts/score_transactions.py": [rows, at / "rows again"],
    }


def after_review(at: Path) -> Commands:
    """List the commands that store verdicts or use them. They empty the queue, so they go last."""
    model = ("--model", at / "model")
    return {
        "label": [at / "new.csv", "--source", "new.csv"],
        "rule suggest": ["--source", "new.csv"],
        "train --from-store": [*model],
        "versions": [*model],
        "rollback": [*model],
        "db forget --contact": ["nobody@example.org"],
        "db forget": ["--source", "new.csv"],
    }


def backup(at: Path) -> Commands:
    return {"db backup": [at / "out.dump"]}


def in_a_new_home(at: Path) -> Commands:
    return {"db start": [], "db url": [], "db restore": [at / "out.dump"], "db stop": []}


def timings(commands: Commands, home: Path | None = None) -> Iterator[tuple[str, str]]:
    for name, arguments in commands.items():
        is_script = name.endswith(".py")
        start = [sys.executable, _ROOT / name] if is_script else [FRAUDLANG, *name.split()]
        taken, peak = seconds_and_megabytes(home, *start, *arguments)
        yield f"`{Path(name).name}`", f"{taken:.1f} s, {peak:,.0f} MB"
