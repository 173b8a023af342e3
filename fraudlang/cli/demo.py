import shlex
from pathlib import Path
from typing import Any

import click

import fraudlang

_LISTINGS = Path(__file__).parents[1] / "demo"
_SHOWN = 3
_MISSED = (
    "Our choir rehearses in the old library on Thursday evenings, and new voices are welcome. "
    "Tea and music are provided. Ring Sam on 020 7946 0321 for a place."
)
_RETURNED = (
    "Our little choir rehearses in the old library on Monday evenings, and new voices are welcome. "
    "Tea and music are provided. Ring Alex on +44 20 7946 0321 for a place."
)


@click.command()
def demo() -> None:
    """Run the whole job on a few bundled listings."""
    from rich.console import Console
    from rich.text import Text

    from fraudlang.cli.evidence import sentence_table

    console = Console(highlight=False)
    console.print(
        "These event listings are fictional, model-written and model-labelled. They show how "
        "fraudlang works, and nothing about its accuracy. They go into a database of their own.\n"
    )
    folder = _demo_folder()
    with fraudlang.Workspace(demo=True) as workspace:
        story = _comeback(workspace, model := _train_and_score(workspace))
        flagged = workspace.sql(
            "select event_id, score, description, fields ->> 'title' as title from latest_scores "
            "where flagged and source = 'new' order by score desc",
        )
    console.print(f"\n[bold]{len(flagged)} new listings are flagged. The first of them:[/]")
    for event in flagged[:_SHOWN]:
        heading = f"\n{event['event_id']}  score {event['score']:.3f}  {event['title']}"
        console.print(Text(heading, "bold"))
        console.print(sentence_table(model.explain(event["description"])))
    console.print("\n[bold]A fraud returns under a new account:[/]")
    console.print(Text(story))
    click.echo(
        f"""
Look further:
  fraudlang case --demo choir-2
  fraudlang sql --demo review_queue
  fraudlang explain "Wire the fee today to hold your seat." --model {shlex.quote(str(folder))}

Review them in a browser, with the evidence shaded:
  fraudlang serve --demo
  fraudlang report --demo --model {shlex.quote(str(folder))} --output demo.html

Then use your own events:
  fraudlang train past.csv --model models/mine
  fraudlang score new.csv --model models/mine --output scores.csv
  fraudlang report --model models/mine --output report.html"""
    )


def ready_demo() -> Path:
    """Run the demo unless it has been run, so that verdicts stay, and give its model's folder."""
    with fraudlang.Workspace(demo=True) as workspace:
        if not (_demo_folder().exists() and workspace.sql("select 1 from scores limit 1")):
            _comeback(workspace, _train_and_score(workspace))
    return _demo_folder()


def _demo_folder() -> Path:
    from fraudlang.postgres import default_home

    return default_home() / "demo-model"


def _train_and_score(workspace: fraudlang.Workspace) -> Any:
    model = workspace.train(_LISTINGS / "past_listings.jsonl", _demo_folder(), source="past")
    workspace.score(_LISTINGS / "new_listings.jsonl", model, source="new")
    return model


def _comeback(workspace: fraudlang.Workspace, model: Any) -> str:
    """Stage a missed fraud that is confirmed and then caught on its return, and narrate it."""

    def post(id: str, seller: str, text: str) -> tuple[str, str]:
        listing = {"id": id, "seller": seller, "description": text}
        (row,) = workspace.score([listing], model, source="site", account="seller")
        outcome = f"Score {row['score']:.3f}, risk {row['risk']:.3f}: {row['action']}."
        return f"{seller} posts {id}: “{text}”\n{outcome}", row["reasons"]

    if workspace.sql("select 1 from sources where source = 'site'"):
        workspace.forget("site")  # or it would know the ending
    first, _ = post("choir-1", "sam-sings", _MISSED)
    workspace.label([{"id": "choir-1", "label": "fraud", "reason": "no such choir"}], source="site")
    second, reasons = post("choir-2", "alex-alto", _RETURNED)
    verdict = "Buyers complain that there is no such choir, and a reviewer confirms the fraud."
    return f"{first}\n\n{verdict}\n\n{second} {reasons}"
