import json
from collections.abc import Iterator
from typing import Any

import click

import fraudlang
from fraudlang.cli import options
from fraudlang.cli.printing import write_rows
from fraudlang.io.writing.terminal import printable

_SHOWN_EVIDENCE, _SHOWN_CHARACTERS = 8, 2000
_LABELS = {True: "fraud", False: "legitimate", None: "withdrawn"}
_STANDINGS = {True: "account banned", False: "account trusted", None: "withdrawn from the account"}
_ACCOUNT_COLUMNS = {
    "account": str,
    "risk": float,
    **dict.fromkeys(("records", "confirmed_fraud", "ties"), int),
    "reasons": str,
}


@click.command()
@click.option("--top", type=click.IntRange(1), default=100, metavar="N", help="Default: 100.")
@options.output
@options.workspace
def accounts(workspace: fraudlang.Workspace, top: int, output: str) -> None:
    """Rank accounts across texts and payments."""
    write_rows(workspace.accounts(top), _ACCOUNT_COLUMNS, output, private=True)


@click.command()
@click.argument("id")
@click.option("--source", metavar="NAME", help="The source of ID, if several have it.")
@options.as_json
@options.workspace
def case(workspace: fraudlang.Workspace, id: str, source: str | None, as_json: bool) -> None:
    """Show a record, its decisions and its verdicts, as they stood."""
    versions = workspace.case(id, source)
    if as_json:
        click.echo(json.dumps(versions, indent=2, default=str))
    else:
        click.echo(
            printable("\n\n".join("\n".join(_record_lines(version)) for version in versions))
        )


def _record_lines(record: dict[str, Any]) -> Iterator[str]:
    about = (f"{name} {record[name]}" for name in ("source", "account", "time") if record[name])
    yield f"Record {record['id']} ({', '.join(about)})"
    for line in (record["description"] or "")[:_SHOWN_CHARACTERS].splitlines():
        yield f"  | {line}"
    for name, cell in (record["fields"] or {}).items():
        yield f"  {_one_line(name)}: {_one_line(cell)}"
    for decision in record["decisions"]:
        yield from _decision_lines(decision)
    if link := record["link"]:
        yield from _link_lines(link)
    for verdict in record["verdicts"]:
        said = (_STANDINGS if verdict["account"] else _LABELS)[verdict["label"]]
        details = (verdict[name] for name in ("reviewer", "reason", "note"))
        why = "; ".join(map(_one_line, filter(None, details)))
        overruled = "" if verdict["stands"] else " [does not stand]"
        said += f" ({why})" if why else ""
        yield f"\nVerdict of {verdict['given_at']:%F %R %Z}: {said}{overruled}"


def _decision_lines(decision: dict[str, Any]) -> Iterator[str]:
    yield f"\nDecision of {decision['decided_at']:%F %R %Z}: {decision['action'] or 'not scored'}"
    if decision["reasons"]:
        yield f"  {_one_line(decision['reasons'], 1000)}"
    if decision["score"] is None:
        return
    thresholds = {"review": decision["threshold"], "block": decision["block_threshold"]}
    limits = ", ".join(
        f"{name} above {at:.3g}" for name, at in thresholds.items() if at is not None
    )
    yield "  Score {score:.3f} by {model}; risk {risk:.3f}; ".format_map(decision) + f"{limits}."
    ranked = sorted(decision["evidence"], key=lambda term: -abs(term["contribution"]))
    for term in (*ranked[:_SHOWN_EVIDENCE], *decision["terms"]):
        detail = f": {_one_line(term['detail'])}" if term["detail"] else ""
        yield f"  {term['contribution']:+8.3f}  {term['kind']}{detail}"
    if rest := ranked[_SHOWN_EVIDENCE:]:
        yield f"  {sum(term['contribution'] for term in rest):+8.3f}  {len(rest):,} more"


def _link_lines(link: dict[str, Any]) -> Iterator[str]:
    whose = f"confirmed fraud {_one_line(link['known_id'])}"
    if link["known_account"]:
        whose = f"the account {_one_line(link['known_account'])}"
    yield f"\nHabits shared with {whose}, which are a lead and no proof:"
    for habit in link["habits"]:
        yield f"  {habit['kind']} ‹{_one_line(habit['habit'])}›"
        yield f"    here:  “{_one_line(habit['example'])}”"
        yield f"    there: “{_one_line(habit['other_example'])}”"


def _one_line(text: str, longest: int = 200) -> str:
    """Cut a user's text to one line, so that it cannot pass for a line of the report."""
    return " ".join(text[:longest].split()) + "…" * (len(text) > longest)
