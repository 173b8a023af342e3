"""The command line, run in this process."""

import logging
from logging.handlers import BufferingHandler
from typing import NamedTuple

import pytest
from click.testing import CliRunner

from fraudlang import FraudlangError
from fraudlang.cli import commands
from fraudlang.progress import log


class Printed(NamedTuple):
    stdout: str
    notes: str


def run(*arguments):
    """An error that the user would be shown is raised."""
    notes, level = BufferingHandler(10_000), log.level
    log.addHandler(notes)
    log.setLevel(logging.INFO)
    try:
        done = CliRunner().invoke(commands, list(map(str, arguments)), catch_exceptions=False)
    finally:
        log.removeHandler(notes)
        log.setLevel(level)
    assert done.exit_code == 0, done.output
    return Printed(done.stdout, "\n".join(record.getMessage() for record in notes.buffer))


def refusal(action, *arguments):
    with pytest.raises(FraudlangError) as caught:
        action(*arguments)
    return caught.value.for_command
