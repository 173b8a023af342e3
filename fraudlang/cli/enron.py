from typing import Any

import click

import fraudlang
from fraudlang.cli import options, table_commands
from fraudlang.cli.printing import print_json, print_lines

_mail = click.option(
    "--mail", metavar="MAIL", help="A mailbox, or a table of senders and recipients."
)
_people = options.together(
    table_commands.table,
    options.labels,
    _mail,
    click.option("--no-mail", is_flag=True, help="Use no mail. This is the default."),
    click.option(
        "--leaky-mail",
        is_flag=True,
        help="Use the table's counts of mail, made with all the answers known, as publications do.",
    ),
    click.option(
        "--missing", type=click.Choice(["zero", "median"]), default="zero", show_default=True
    ),
    click.option("--drop", multiple=True, metavar="NAME", help="An outlier. May be repeated."),
)


@click.group()
def enron() -> None:
    """Rank persons of interest by their pay and mail."""


@enron.command()
@_people
@click.option(
    "--splits",
    type=click.IntRange(1),
    default=50,
    metavar="N",
    help="Default: 50. The customary number is 1000.",
)
@click.option(
    "--seed", type=click.IntRange(0, 2**32 - 1), default=42, metavar="N", help="Default: 42."
)
@table_commands.comparing
def compare(as_json: bool, **given: Any) -> None:
    """Test the default model, the published pipelines and the usual learners."""
    from fraudlang.cli.comparison import comparison_lines

    found = fraudlang.enron.compare(**_merge_mail_options(given))
    if as_json:
        print_json(found)
    else:
        print_lines(comparison_lines(found, "f1") + _feature_lines(found))


@enron.command()
@options.model
@_people
@options.goal
@options.seed
@options.as_json
def train(as_json: bool, **given: Any) -> None:
    """Train a model on labelled people.

    FILE is the course's pickle, which is read without running any code, or the same table in any
    other format. By default a miss counts as four false alarms.
    """
    table_commands.run_training(
        fraudlang.enron.train, as_json, options.without_unset(_merge_mail_options(given))
    )


@enron.command()
@table_commands.table
@_mail
@table_commands.scoring
def score(**given: Any) -> None:
    """Score people, with reasons, and store them for SQL.

    A person whom the model was trained on is scored by models that never saw them.
    """
    table_commands.run_scoring(fraudlang.enron.score, given)


def _merge_mail_options(given: dict[str, Any]) -> dict[str, Any]:
    """Fold --no-mail into the argument `mail`."""
    if not given.pop("no_mail"):
        return given
    if given["mail"] is not None:
        raise click.UsageError("Give --mail or --no-mail, not both.")
    return given | {"mail": False}


def _feature_lines(found: dict[str, Any]) -> list[str]:
    if "select_k_best" not in found:
        return []
    lines = ["", f"{'feature':55}SelectKBest  adds F1  adds AUC"]
    for name, value in found["select_k_best"].items():
        gains = found["feature_gains"].get(name)
        added = f"{gains['f1']:+9.3f}{gains['roc_auc']:+10.3f}" if gains else ""
        lines.append(f"{name:55}{value:11.2f}{added}")
    shares = " ".join(f"{share:.3f}" for share in found["pca_variance"][:10])
    return [*lines, "", f"Variance of the first principal components: {shares}"]
