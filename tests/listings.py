"""The demo's model-written listings, and ways to make files and run commands for tests."""

import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import fraudlang

ROOT = Path(__file__).parents[1]
PAST_FILE = Path(fraudlang.__file__).with_name("demo") / "past_listings.jsonl"
NEW_FILE = PAST_FILE.with_name("new_listings.jsonl")
PAST = [json.loads(line) for line in PAST_FILE.read_text("utf-8").splitlines()]
NEW = [json.loads(line) for line in NEW_FILE.read_text("utf-8").splitlines()]
TEXTS = [row["description"] for row in PAST if row["label"]]
LABELS = [int(row["label"] == "fraud") for row in PAST if row["label"]]

SCAM = "Send the fee by wire transfer immediately or your account will be suspended."
HONEST = "Bring a picnic and enjoy an afternoon of music in the park with the children."
SPANISH = "Envíe hoy mismo la tarifa por transferencia o su cuenta será suspendida para siempre."
RUSSIAN = "Привет, как дела? Приходи к нам на ужин."
COMMAND = [sys.executable, "-m", "fraudlang"]


def write_csv(path, rows, header=("id", "text")):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def parse_csv(text):
    return list(csv.DictReader(io.StringIO(text)))


def run(*arguments, stdin=None, status=0):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], input=stdin or "", capture_output=True, text=True
    )
    assert "Traceback" not in done.stderr
    assert done.returncode == status, done.stderr
    return done


def column(query, **settings):
    """The first column of a query's rows."""
    return [next(iter(row.values())) for row in fraudlang.sql(query, settings)]
