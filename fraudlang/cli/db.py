from typing import TYPE_CHECKING

import click

import fraudlang
from fraudlang.progress import log

if TYPE_CHECKING:
    from fraudlang.postgres import EmbeddedServer


@click.group()
def db() -> None:
    """Manage the database."""


@db.command()
@click.option("--port", type=int, metavar="N", help="Also listen on 127.0.0.1, for a BI tool.")
def start(port: int | None) -> None:
    """Keep the embedded server up, for psql or a BI tool."""
    server = _embedded_server()
    server.start(port)
    _print_contents()
    log.info('Running until `fraudlang db stop`. Connect with: psql "$(fraudlang db url)"')
    if (found := server.status()).port:
        log.info(
            "Listening on 127.0.0.1:%s. The password is in %s.", found.port, found.password_file
        )


@db.command()
def stop() -> None:
    """Stop the embedded server."""
    _embedded_server().stop()
    log.info("The server is stopped.")


@db.command()
def url() -> None:
    """Print the database's URL, without any password."""
    if external := _external_url():
        click.echo(external)
        return
    server = _embedded_server()
    click.echo(server.url())
    if not server.status().pinned:
        log.info("The server runs only during commands. Keep it up with `fraudlang db start`.")


@db.command()
def status() -> None:
    """Say where the database is, and whether it is running."""
    if external := _external_url():
        click.echo(f"Your own server: {external}")
        _print_contents()
        return
    found = _embedded_server().status()
    click.echo(f"Embedded server: {'running' if found.running else 'stopped'}")
    click.echo(f"Data folder: {found.data_folder}")
    if found.port:
        click.echo(f"TCP: 127.0.0.1:{found.port}, with the password in {found.password_file}")
    if found.running:
        _print_contents()


@db.command()
@click.argument("name", required=False, metavar="[SOURCE]")
@click.option(
    "--source",
    multiple=True,
    metavar="NAME",
    help="A source to forget, or one to look in. May be repeated.",
)
@click.option("--id", multiple=True, metavar="ID", help="Only this record. May be repeated.")
@click.option(
    "--account", multiple=True, metavar="X", help="This account's records. May be repeated."
)
@click.option(
    "--contact",
    multiple=True,
    metavar="X",
    help="Records that hold this email address, phone number or link. May be repeated.",
)
@click.option("--older-than", metavar="AGE", help="Records older than this, such as 180d or 24h.")
@click.option("--dry-run", is_flag=True, help="Say what would go, and change nothing.")
def forget(
    name: str | None, older_than: str | None, dry_run: bool, **lists: tuple[str, ...]
) -> None:
    """Delete records, with their parses, scores and verdicts.

    Different options narrow each other. A receipt names the models that were trained on them.
    """
    if name is not None:
        if lists["source"]:
            raise click.UsageError("Name the source once. A record goes after --id.")
        lists["source"] = (name,)
    given = {option: values for option, values in lists.items() if values}
    fraudlang.forget(**given, older_than=older_than, dry_run=dry_run)


@db.command()
@click.argument("file")
def backup(file: str) -> None:
    """Copy the embedded database to a file."""
    fraudlang.back_up(file)
    log.info("Saved the database in %s. Copy your model folders too.", file)


@db.command()
@click.argument("file")
def restore(file: str) -> None:
    """Load a backup into an empty embedded database."""
    fraudlang.restore(file)
    _print_contents()


def _external_url() -> str | None:
    """Return the URL of the user's own server, or None if the embedded one is in use."""
    from fraudlang.store.connection import Store

    return None if (store := Store()).server else store.url


def _embedded_server() -> EmbeddedServer:
    from fraudlang.postgres import EmbeddedServer, default_home

    if _external_url():
        raise fraudlang.FraudlangError(
            "FRAUDLANG_DATABASE_URL selects your own server, which fraudlang does not start or "
            "stop. Unset it to use the embedded one."
        )
    return EmbeddedServer(default_home())


def _print_contents() -> None:
    (counts,) = fraudlang.sql(
        "select (select count(*) from sources) as sources,"
        " (select coalesce(sum(events), 0)::bigint from event_counts) as events,"
        " (select count(*) from scores where not is_text)"
        ' + (select coalesce(sum(row_count), 0) from score_packs) as "table scores",'
        " (select count(*) from models) as models"
    )
    click.echo("Stored: " + ", ".join(f"{name} {count:,}" for name, count in counts.items()))
