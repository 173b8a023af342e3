from typing import Any

import click

import fraudlang
from fraudlang.cli import options, table_commands
from fraudlang.cli.printing import print_json, print_lines


def _column(name: str, help: str, *, multiple: bool = False) -> options.Decorator:
    repeated = " May be repeated." * multiple
    return click.option(f"--{name}", multiple=multiple, metavar="COL", help=help + repeated)


_columns = options.together(
    options.id,
    options.file_format,
    options.labels,
    _column("time", "When each row happened. Splits go by it."),
    click.option(
        "--time-unit",
        type=click.Choice(["milliseconds", "seconds", "minutes", "hours", "days"]),
        help="Of a --time that holds numbers.",
    ),
    _column("entity", "A customer, card or terminal, whose history is added.", multiple=True),
    click.option(
        "--label-delay",
        type=float,
        metavar="DAYS",
        help="How long a verdict takes to arrive. Default: 7.",
    ),
    click.option("--train-from", metavar="TIME", help="Earlier rows serve only as history."),
    _column("amount", "The amount of money."),
    _column("weight", "How many rows each one stands for."),
    _column("ignore", "Leave this column out.", multiple=True),
    _column("keep", "Use this column, though it looks like an id or a leak.", multiple=True),
    _column("category", "These numbers are codes.", multiple=True),
    click.option("--balances", is_flag=True, help="Use PaySim's balances, which leak the label."),
    click.option(
        "--decimal", type=click.Choice(["point", "comma"]), help="Where 1,234 is unclear."
    ),
    click.option(
        "--dates", type=click.Choice(["day-first", "month-first"]), help="Where 03/04 is unclear."
    ),
    options.seed,
    options.engine,
)


@click.group()
def transactions() -> None:
    """Find fraud in a table of transactions."""


@transactions.command()
@click.argument("file")
@_columns
@click.option("--test-share", type=float, default=0.2, metavar="S", help="Default: 0.2.")
@click.option("--test-from", metavar="TIME", help="Test on the rows from this time on.")
@click.option(
    "--gap",
    type=float,
    metavar="DAYS",
    help="Between training and test. Default: the label delay with --entity, or else 0.",
)
@click.option(
    "--resampling",
    multiple=True,
    type=click.Choice(["none", "weights", "undersampling", "smote"]),
    help="Only this one. May be repeated.",
)
@click.option(
    "--select",
    type=click.Choice(["chi2", "correlation", "rfe", "lasso", "pca", "permutation"]),
    help="Give the peers only the features that this method keeps.",
)
@click.option(
    "--select-count", type=click.IntRange(1), default=10, metavar="N", help="Default: 10."
)
@click.option(
    "--sample",
    type=click.IntRange(0),
    default=20_000,
    metavar="N",
    help="The most legitimate rows that a peer learns from; 0 for all. Default: 20000.",
)
@click.option(
    "--top",
    type=click.IntRange(1),
    default=100,
    metavar="K",
    help="For precision at K. Default: 100.",
)
@table_commands.comparing
def compare(as_json: bool, **given: Any) -> None:
    """Test the default model and the usual learners on the latest rows."""
    from fraudlang.cli.comparison import comparison_lines, profile_lines

    found = fraudlang.transactions.compare(**options.without_unset(given))
    if as_json:
        print_json(found)
        return
    selected = ["", f"Selected: {', '.join(found['selected'])}."] if "selected" in found else []
    for name, figures in found["models"].items():
        if "+" in name and "selected" in figures:
            selected.append(f"{name} selected: {', '.join(figures['selected'])}.")
    profile = profile_lines(found["profile"]) if "profile" in found else []
    print_lines(profile + comparison_lines(found, "average_precision") + selected)


@transactions.command()
@click.argument("file", required=False)
@options.model
@options.retraining
@options.no_store
@options.account
@_columns
@options.goal
@click.option(
    "--pipeline",
    type=click.Choice(["gbt", "gbt+gini", "gbt+permutation"]),
    help="On Spark, train this Spark ML pipeline instead of the default model.",
)
@click.option(
    "--sample",
    type=click.IntRange(0),
    metavar="N",
    help="The most legitimate rows that a --pipeline learns from; 0 for all. Default: 200000.",
)
@options.as_json
def train(as_json: bool, **given: Any) -> None:
    """Train a model on labelled transactions.

    PaySim, the ULB card file and columns with usual names are recognised. A blank label means
    unlabelled.
    """
    table_commands.run_training(fraudlang.transactions.train, as_json, given)


@transactions.command()
@table_commands.table
@table_commands.scoring
@click.option(
    "--history",
    multiple=True,
    metavar="FILE",
    help="Earlier rows or their late verdicts, to remember but not score. May be repeated.",
)
@options.account
@options.engine
def score(**given: Any) -> None:
    """Score transactions, with reasons, and store them for SQL.

    Writes one row for each row of FILE (- is standard input), in the same order.
    """
    table_commands.run_scoring(fraudlang.transactions.score, given)
