"""Options that several commands share."""

from collections.abc import Callable
from typing import Any

import click

import fraudlang

Decorator = Callable[[Any], Any]


def together(*decorators: Decorator) -> Decorator:
    """Combine several options into one decorator."""

    def apply(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def without_unset(options: dict[str, Any]) -> dict[str, Any]:
    """Drop the options that were not given, so that the Python API's defaults apply."""
    return {name: value for name, value in options.items() if value is not None}


def assignments(given: tuple[str, ...]) -> dict[str, str]:
    """Read the NAME=VALUE pairs of `--set` into a dict."""
    if not all("=" in assignment for assignment in given):
        raise click.BadParameter("write it as NAME=VALUE.", param_hint="--set")
    values = dict(assignment.split("=", 1) for assignment in given)
    if len(values) < len(set(given)):
        raise click.BadParameter("one name has two values.", param_hint="--set")
    return values


def _open_workspace(context: click.Context, _: click.Parameter, demo: bool) -> fraudlang.Workspace:
    return context.with_resource(fraudlang.Workspace(demo=demo))


model = click.option("--model", required=True, metavar="DIR", help="The model's folder.")
output = click.option(
    "--output",
    "-o",
    default="-",
    metavar="FILE",
    help="Its extension picks the format. Default: a table on a terminal, CSV in a pipe.",
)
source = click.option(
    "--source", metavar="NAME", help="The name to store the events under. Default: the file's."
)
_DEMO_HELP = "Use the demo's database instead of yours."
demo = click.option("--demo", is_flag=True, help=_DEMO_HELP)
# Like `demo`, but it hands the command a workspace, which closes when the command ends.
workspace = click.option(
    "--demo", "workspace", is_flag=True, callback=_open_workspace, help=_DEMO_HELP
)
file_format = together(
    click.option("--encoding", metavar="NAME", help="Of a text file. Default: UTF-8."),
    click.option("--sheet", metavar="NAME", help="Of a workbook."),
    click.option(
        "--header/--no-header",
        default=None,
        help="Whether the first row names the columns. Default: as its cells show.",
    ),
)
id = click.option("--id", metavar="COL", help="The id column.")
_event_columns = together(
    click.option("--text", multiple=True, metavar="COL", help="A text column. May be repeated."),
    id,
    file_format,
)
events = together(click.argument("file"), _event_columns)
events_or_query = together(
    click.argument("file", required=False),
    click.option("--query", metavar="SQL", help="Read the rows of this query instead of FILE."),
    _event_columns,
)
labels = together(
    click.option("--label", metavar="COL", help="The column of verdicts."),
    click.option(
        "--fraud",
        multiple=True,
        metavar="VALUE",
        help="A verdict that means fraud, such as 'fraudster*'. May be repeated.",
    ),
)
goal = together(
    click.option(
        "--precision", type=float, metavar="P", help="Flag so as to reach this precision."
    ),
    click.option("--recall", type=float, metavar="R", help="Flag so as to catch this share."),
    click.option("--review-share", type=float, metavar="S", help="Flag this share of all rows."),
    click.option("--miss-cost", type=float, metavar="X", help="What a missed fraud costs."),
    click.option("--false-alarm-cost", type=float, metavar="Y", help="What a false alarm costs."),
    click.option("--threshold", type=float, metavar="T", help="Flag scores above this."),
    click.option(
        "--base-rate",
        type=float,
        metavar="S",
        help="The true share of fraud, if the training rows were rebalanced.",
    ),
)
account = click.option("--account", metavar="COL", help="The account that each record is from.")
retraining = together(
    click.option("--from-store", is_flag=True, help="Retrain on the stored verdicts, not on FILE."),
    click.option(
        "--source",
        multiple=True,
        metavar="NAME",
        help="The name to store FILE under, or a source for --from-store, which may be repeated.",
    ),
)
group = click.option(
    "--group", metavar="COL", help="Keep events that share this value in the same fold."
)
seed = click.option("--seed", type=click.IntRange(0, 2**32 - 1), metavar="N", help="Default: 0.")
engine = together(
    click.option(
        "--engine",
        type=click.Choice(["local", "spark"]),
        default="local",
        help="On spark, FILE may be a folder of partitions. Default: local.",
    ),
    click.option("--master", metavar="URL", help="Spark's master. Default: local[*]."),
)
no_store = click.option(
    "--no-store", "store", flag_value=False, default=True, help="Use no database."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
parser = together(
    click.option("--parser", type=click.Choice(["builtin", "stanza"]), help="Default: builtin."),
    click.option("--language", metavar="LANG", help="For stanza. Default: en."),
    click.option("--stanza-models", metavar="DIR", help="A folder of stanza's models."),
)
