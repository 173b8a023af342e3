from typing import Any

import click

import fraudlang
from fraudlang.cli import options
from fraudlang.cli.printing import write_rows
from fraudlang.progress import log

_ACTION = click.Choice(["block", "review", "allow"])
_CONDITIONS = {
    "--phrase": ("TEXT", "Whole words, whatever their case, punctuation, spacing or disguise."),
    "--triple": ("'RELATION HEAD DEPENDENT'", "A dependency, such as 'obj pay*|wire fee'."),
    "--contact": ("X", "An email address, phone number, link, wallet or handle."),
    "--account": ("X", "The account that a record is from."),
    "--campaign": ("N", "A campaign's number."),
    "--where": ("COL=VALUE", "A cell's value."),
}
_definition = options.together(
    click.argument("name"),
    *(
        click.option(flag, multiple=True, metavar=metavar, help=meaning)
        for flag, (metavar, meaning) in _CONDITIONS.items()
    ),
    click.option("--until", metavar="DATE", help="The rule's last day, in UTC. Default: none."),
    click.option("--author", metavar="NAME", help="Default: your login name."),
)
_source = click.option("--source", metavar="NAME", help="Look at this source alone.")


@click.group()
def rule() -> None:
    """Block, review or allow records by their words, contacts, account or cells."""


@rule.command()
@click.option("--action", type=_ACTION, required=True, help="What happens to a record it hits.")
@_definition
@options.workspace
def add(workspace: fraudlang.Workspace, **given: Any) -> None:
    """Add a rule, which acts on all that is scored from now on.

    Conditions of different kinds must all hold. Several of one kind are alternatives, except
    for --where on different columns.
    """
    added = workspace.add_rule(**given)
    until = f" until {added['until']}" if added["until"] else ""
    log.info("The rule %r is in force%s.", added["name"], until)


@rule.command()
@click.option("--action", type=_ACTION, help="As for add. It changes no hit.")
@_definition
@_source
@options.output
@options.workspace
def test(workspace: fraudlang.Workspace, **given: Any) -> None:
    """Show the stored records that a rule would hit, with their verdicts.

    It changes nothing. With no condition, it tests the stored rule NAME.
    """
    workspace.test_rule(**given)


@rule.command("list")
@options.output
@options.workspace
def list_rules(workspace: fraudlang.Workspace, output: str) -> None:
    """List the rules, expired ones too."""
    from fraudlang.jobs.rules.editing import COLUMNS

    write_rows(workspace.list_rules(), COLUMNS, output)


@rule.command()
@click.argument("name")
@options.workspace
def remove(workspace: fraudlang.Workspace, name: str) -> None:
    """Remove a rule. The decisions that it made stay."""
    workspace.remove_rule(name)
    log.info("Removed the rule %r.", name)


@rule.command()
@click.option("--campaign", metavar="N", help="Default: all confirmed fraud.")
@_source
@click.option("--top", type=int, metavar="N", help="How many of each kind. Default: 10.")
@options.output
@options.workspace
def suggest(workspace: fraudlang.Workspace, output: str, **given: Any) -> None:
    """Find the triples and phrases that set a campaign, or confirmed fraud, apart."""
    from fraudlang.jobs.rules.suggesting import COLUMNS

    write_rows(workspace.suggest_rules(**options.without_unset(given)), COLUMNS, output)
