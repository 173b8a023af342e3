"""The command line. Each command is a thin caller of the public API."""

import click

from fraudlang.cli import (
    case,
    db,
    demo,
    enron,
    evaluate,
    explain,
    hands,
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


@click.group(
    commands=[
        *(demo.demo, train.train, score.score, explain.explain, evaluate.evaluate),
        *(threshold.threshold, parse.parse, sql.sql, link.link, report.report),
        *(waves.waves, waves.similar, suggest.suggest, serve.serve, users.users),
        *(
            label.label,
            case.case,
            case.accounts,
            hands.hands,
            people.people,
            rule.rule,
            versions.versions,
            versions.rollback,
            enron.enron,
            transactions.transactions,
            db.db,
        ),
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="fraudlang")
def commands() -> None:
    """Find fraud by the way it is written. Start with `fraudlang demo`."""


refuse_repeats(commands)


def main() -> None:
    with reporting_to_terminal():
        commands(prog_name="fraudlang")
