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
@options.demo
def add(name: str, role: str, demo: bool) -> None:
    """Add a user, and print their secret."""
    with fraudlang.Workspace(demo=demo) as workspace:
        click.echo(workspace.add_user(name, role))
    log.info("Keep this secret: it cannot be shown again.")


@users.command("list")
@options.output
@options.demo
def list_users(output: str, demo: bool) -> None:
    """List the users, revoked ones too."""
    with fraudlang.Workspace(demo=demo) as workspace:
        workspace.export_sql("select * from users order by added_at, name", output)


@users.command()
@click.argument("name")
@options.demo
def revoke(name: str, demo: bool) -> None:
    """End a user's secret, links and sessions at once."""
    with fraudlang.Workspace(demo=demo) as workspace:
        workspace.revoke_user(name)
    log.info("Revoked %r. Their verdicts stay.", name)


@users.command()
@click.argument("name")
@click.option(
    "--site", default="http://127.0.0.1:8000", show_default=True, metavar="URL", help="Its address."
)
@options.demo
def link(name: str, site: str, demo: bool) -> None:
    """Print a link that signs a reviewer or lead in once, within an hour."""
    with fraudlang.Workspace(demo=demo) as workspace:
        click.echo(workspace.sign_in_link(name, site))
