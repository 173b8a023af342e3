import json
from collections.abc import Iterator
from typing import Any

import click

import fraudlang
from fraudlang.cli import options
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
@options.demo
def accounts(top: int, output: str, demo: bool) -> None:
    """Rank accounts across texts and payments."""
    from fraudlang.io.writing.tables import open_output

    rows = fraudlang.accounts(top, demo=demo)
    with open_output(output, _ACCOUNT_COLUMNS, private=True) as written:
        written.write([row[name] for name in _ACCOUNT_COLUMNS] for row in rows)


@click.command()
@click.argument("id")
@click.option("--source", metavar="NAME", help="The source of ID, if several have it.")
@options.as_json
@options.demo
def case(id: str, source: str | None, as_json: bool, demo: bool) -> None:
    """Show a record, its decisions and its verdicts, as they stood."""
    versions = fraudlang.case(id, source, demo=demo)
    if as_json:
        click.echo(json.dumps(versions, indent=2, default=str))
    else:
        click.echo(printable("\n\n".join("\n".join(_lines(own)) for own in versions)))


def _lines(record: dict[str, Any]) -> Iterator[str]:
    about = (f"{name} {record[name]}" for name in ("source", "account", "time") if record[name])
    yield f"Record {record['id']} ({', '.join(about)})"
    for line in (record["description"] or "")[:_SHOWN_CHARACTERS].splitlines():
        yield f"  | {line}"
    for name, cell in (record["fields"] or {}).items():
        yield f"  {_line(name)}: {_line(cell)}"
    for decision in record["decisions"]:
        yield from _decision_lines(decision)
    if link := record["link"]:
        yield from _link_lines(link)
    for own in record["verdicts"]:
        said = (_STANDINGS if own["account"] else _LABELS)[own["label"]]
        why = "; ".join(_line(own[name]) for name in ("reviewer", "reason", "note") if own[name])
        overruled = "" if own["stands"] else " [does not stand]"
        yield f"\nVerdict of {own['given_at']:%F %R %Z}: {said}{f' ({why})' * bool(why)}{overruled}"


def _decision_lines(made: dict[str, Any]) -> Iterator[str]:
    yield f"\nDecision of {made['decided_at']:%F %R %Z}: {made['action'] or 'not scored'}"
    if made["reasons"]:
        yield f"  {_line(made['reasons'], 1000)}"
    if made["score"] is None:
        return
    bars = [
        (name, made[key]) for name, key in (("review", "threshold"), ("block", "block_threshold"))
    ]
    limits = ", ".join(f"{name} above {value:.3g}" for name, value in bars if value is not None)
    yield f"  Score {made['score']:.3f} by {made['model']}; risk {made['risk']:.3f}; {limits}."
    ranked = sorted(made["evidence"], key=lambda own: -abs(own["contribution"]))
    for own in (*ranked[:_SHOWN_EVIDENCE], *made["terms"]):
        detail = f": {_line(own['detail'])}" if own["detail"] else ""
        yield f"  {own['contribution']:+8.3f}  {own['kind']}{detail}"
    if rest := ranked[_SHOWN_EVIDENCE:]:
        yield f"  {sum(own['contribution'] for own in rest):+8.3f}  {len(rest):,} more"


def _link_lines(link: dict[str, Any]) -> Iterator[str]:
    whose = f"confirmed fraud {_line(link['known_id'])}"
    if link["known_account"]:
        whose = f"the account {_line(link['known_account'])}"
    yield f"\nHabits shared with {whose}, which are a lead and no proof:"
    for own in link["habits"]:
        yield f"  {own['kind']} ‹{_line(own['habit'])}›"
        yield f"    here:  “{_line(own['example'])}”"
        yield f"    there: “{_line(own['other_example'])}”"


def _line(text: str, longest: int = 200) -> str:
    """Users' text must not pass for a line of ours."""
    return " ".join(text[:longest].split()) + "…" * (len(text) > longest)
