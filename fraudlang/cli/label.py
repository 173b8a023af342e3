from typing import Any

import click

import fraudlang
from fraudlang.cli import options


@click.command()
@click.argument("file")
@click.option("--source", metavar="NAME", help="The source of the ids, if FILE does not say.")
@options.id
@click.option("--account", metavar="COL", help="A row with this and no id judges the account.")
@options.labels
@click.option("--reviewer", metavar="NAME", help="Who gave the verdicts, where FILE does not say.")
@click.option("--withdraw", is_flag=True, help="Withdraw the verdicts on these ids.")
@options.file_format
@options.workspace
def label(workspace: fraudlang.Workspace, file: str, **given: Any) -> None:
    """Store verdicts on stored records, such as the file that the report saves."""
    workspace.label(file, **given)
