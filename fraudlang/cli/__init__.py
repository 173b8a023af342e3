"""The command line. Each command is a thin caller of the public API."""

import atexit
import gc

import click

from fraudlang.cli import (
    case,
    db,
    demo,
    enron,
    evaluate,
    explain,
    label,
    link,
    parse,
    people,
    report,
    rule,
    score,
    serve,
    sql,
    suggest,
    threshold,
    train,
    transactions,
    users,
    versions,
    waves,
)
from fraudlang.cli.repeats import refuse_repeats
from fraudlang.cli.terminal import reporting_to_terminal

_OBJECTS_PER_COLLECTION = 100_000  # imports and batches make many objects, and few cycles


@click.group(
    commands=[
        case.accounts,
        case.case,
        db.db,
        demo.demo,
        enron.enron,
        evaluate.evaluate,
        explain.explain,
        label.label,
        link.hands,
        link.link,
        parse.parse,
        people.people,
        report.report,
        rule.rule,
        score.score,
        serve.serve,
        sql.sql,
        suggest.suggest,
        threshold.threshold,
        train.train,
        transactions.transactions,
        users.users,
        versions.rollback,
        versions.versions,
        waves.similar,
        waves.waves,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="fraudlang")
def commands() -> None:
    """Find fraud by the way it is written. Start with `fraudlang demo`."""


refuse_repeats(commands)


def main() -> None:
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)  # or exiting would search every object for cycles
    with reporting_to_terminal():
        commands(prog_name="fraudlang")
