import click

import fraudlang
from fraudlang.cli import options
from fraudlang.progress import log


@click.group()
def users() -> None:
    """Say who may use `fraudlang serve`."""


@users.command()
@click.argument("name")
@click.option("--role", required=True, type=click.Choice(["app", "reviewer", "lead"]))
@options.workspace
def add(workspace: fraudlang.Workspace, name: str, role: str) -> None:
    """Add a user, and print their secret."""
    click.echo(workspace.add_user(name, role))
    log.info("Keep this secret: it cannot be shown again.")


@users.command("list")
@options.output
@options.workspace
def list_users(workspace: fraudlang.Workspace, output: str) -> None:
    """List the users, revoked ones too."""
    workspace.export_sql("select * from users order by added_at, name", output)


@users.command()
@click.argument("name")
@options.workspace
def revoke(workspace: fraudlang.Workspace, name: str) -> None:
    """End a user's secret, links and sessions at once."""
    workspace.revoke_user(name)
    log.info("Revoked %r. Their verdicts stay.", name)


@users.command()
@click.argument("name")
@click.option(
    "--site", default="http://127.0.0.1:8000", show_default=True, metavar="URL", help="Its address."
)
@options.workspace
def link(workspace: fraudlang.Workspace, name: str, site: str) -> None:
    """Print a link that signs a reviewer or lead in once, within an hour."""
    click.echo(workspace.sign_in_link(name, site))
