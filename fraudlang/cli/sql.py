import click

import fraudlang
from fraudlang.cli import options


@click.command()
@click.argument("query", required=False)
@options.output
@click.option(
    "--set", "settings", multiple=True, metavar="NAME=VALUE", help="A setting of a shipped query."
)
@click.option("--write", is_flag=True, help="Allow the query to change data.")
@options.workspace
def sql(
    workspace: fraudlang.Workspace,
    query: str | None,
    output: str,
    settings: tuple[str, ...],
    write: bool,
) -> None:
    """Query the stored events, parses and scores.

    QUERY is SQL, a .sql file, or the name of a shipped query. Without it, lists those names.
    """
    if query is None:
        from fraudlang.store.queries import shipped_queries

        for name, text in shipped_queries().items():
            click.echo(f"{name:24}{text.splitlines()[0].removeprefix('-- ')}")
        return
    workspace.export_sql(query, output, options.assignments(settings), write=write)
