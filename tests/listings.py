"""The demo's model-written listings, and ways to make files and run commands for tests."""

import csv
import io
import json
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import pytest
from click.testing import CliRunner

import fraudlang
from fraudlang.cli import main
from fraudlang.progress import log, steps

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


def run(*arguments, stdin="", status=0, interleaved=False):
    """Run the command in this process, which spares it seconds of imports.

    With `interleaved`, `stdout` holds both streams, as a terminal shows them.
    """
    with CliRunner().isolation(stdin) as (stdout, stderr, both), _own_terminal():
        command = patch("sys.argv", ["fraudlang", *map(str, arguments)])
        with command, pytest.raises(SystemExit) as ending:
            main()
        sys.stdout.flush()
        sys.stderr.flush()
        streams = (both if interleaved else stdout, stderr)
        printed = [stream.getvalue().decode().replace("\r\n", "\n") for stream in streams]
    return _checked(subprocess.CompletedProcess(arguments, ending.value.code, *printed), status)


def run_process(*arguments, stdin="", status=0):
    """Run the command in a new process, with nothing imported or cached."""
    command = [*COMMAND, *map(str, arguments)]
    return _checked(subprocess.run(command, input=stdin, capture_output=True, text=True), status)


def _checked(done, status):
    assert "Traceback" not in done.stderr
    assert done.returncode == status, done.stderr
    return done


@contextmanager
def _own_terminal():
    """Undo what the command sets for the rest of its process."""
    levels, handler = (log.level, steps.level), signal.getsignal(signal.SIGTERM)
    try:
        with patch.object(log, "propagate", log.propagate):
            yield
    finally:
        log.setLevel(levels[0])
        steps.setLevel(levels[1])
        signal.signal(signal.SIGTERM, handler)


def column(query, **settings):
    """The first column of a query's rows."""
    return [next(iter(row.values())) for row in fraudlang.sql(query, settings)]


def parsed_texts():
    """List the text of each stored parse, with None for one that no event has."""
    return column(
        "select (select cleaned_text(e) from event_versions e "
        "where parse_key(text_hash, parser) = parse_key limit 1) from parses"
    )
