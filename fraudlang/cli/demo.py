import shlex
from pathlib import Path

import click

import fraudlang

_LISTINGS = Path(__file__).parents[1] / "demo"
_SHOWN = 3


@click.command()
def demo() -> None:
    """Run the whole job on a few bundled listings."""
    from rich.console import Console
    from rich.text import Text

    from fraudlang.cli.evidence import sentence_table
    from fraudlang.postgres import default_home

    console = Console(highlight=False)
    console.print(
        "These event listings are fictional, model-written and model-labelled. They show how "
        "fraudlang works, and nothing about its accuracy. They go into a database of their own.\n"
    )
    folder = default_home() / "demo-model"
    with fraudlang.Workspace(demo=True) as workspace:
        model = workspace.train(_LISTINGS / "past_listings.jsonl", folder, source="past")
        workspace.score(_LISTINGS / "new_listings.jsonl", model, source="new")
        flagged = workspace.sql(
            "select event_id, score, description, fields ->> 'title' as title from latest_scores "
            "where flagged order by score desc",
        )
    console.print(f"\n[bold]{len(flagged)} new listings are flagged. The first of them:[/]")
    for event in flagged[:_SHOWN]:
        heading = f"\n{event['event_id']}  score {event['score']:.3f}  {event['title']}"
        console.print(Text(heading, "bold"))
        console.print(sentence_table(model.explain(event["description"])))
    click.echo(
        f"""
Look further:
  fraudlang sql --demo review_queue
  fraudlang explain "Wire the fee today to hold your seat." --model {shlex.quote(str(folder))}

Review them in a browser, with the evidence shaded:
  fraudlang report --demo --model {shlex.quote(str(folder))} --output demo.html

Then use your own events:
  fraudlang train past.csv --model models/mine
  fraudlang score new.csv --model models/mine --output scores.csv
  fraudlang report --model models/mine --output report.html"""
    )
