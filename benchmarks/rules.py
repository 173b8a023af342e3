"""What a thousand mixed rules add to the time that scoring takes.

python -m benchmarks.rules DATA
"""

import argparse
import random
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

import fraudlang
from benchmarks.measuring import medians, print_table, read_rows
from fraudlang.decisions.rule_candidates import conditions_in
from fraudlang.decisions.rules import ACTIONS, Facts, Rule, RuleSet
from fraudlang.language.parsing.parse import Parse
from fraudlang.linking.contacts import find_contacts
from fraudlang.records import Event
from fraudlang.scoring.parsed_batch import ParsedBatch, event_batches

RULES, ACCOUNTS, CAMPAIGNS, TRAINING_ROWS = 1000, 50_000, 5000, 1000


def mixed_rules(parses: Sequence[Parse], ids: Sequence[str]) -> list[Rule]:
    """Draw rules from the texts themselves, so that they hit: 40% phrases and 30% triples."""
    draw = random.Random(0)
    found = sorted({own for parse in parses for own in conditions_in(parse)})
    phrases, triples = ([own for k, own in found if k == kind] for kind in ("phrase", "triple"))
    contacts = sorted({own for parse in parses for own in find_contacts(parse.text)})
    contacts += [f"email seller{number}@example.com" for number in range(100)]

    def triple() -> str:
        relation, head, dependent = draw.choice(triples).split()
        return f"{relation} {head[:4]}*|{draw.choice(triples).split()[1]} {dependent}"

    makers: list[Callable[[], dict[str, list[str]]]] = [
        *[lambda: {"phrase": [draw.choice(phrases)]}] * 8,
        *[lambda: {"triple": [triple()]}] * 6,
        *[lambda: {"contact": [draw.choice(contacts)]}] * 2,
        lambda: {"account": [str(draw.randrange(ACCOUNTS)) for _ in range(10)]},
        lambda: {"campaign": [str(draw.randrange(CAMPAIGNS))]},
        lambda: {"where": [f"id={draw.choice(ids)}"]},
        lambda: {"where": ["fold=1"], "phrase": [draw.choice(phrases)]},
    ]
    return [Rule(str(n), ACTIONS[n % 3], makers[n % len(makers)]()) for n in range(RULES)]


def facts_of(batch: ParsedBatch) -> Facts:
    rows = range(len(batch.events))
    return Facts(
        len(rows),
        [batch.parses.get(text) for text in batch.texts],
        dict(enumerate(map(find_contacts, batch.texts))),
        pa.array([str(row * 7) for row in rows]),
        {row: row for row in rows[::5]},
        lambda column: pa.array([event.fields[column] for event in batch.events]),
    )


def processor_seconds(work: Callable[[], object]) -> float:
    """Of this process's threads, and so neither the database's nor a busy machine's."""
    began = time.process_time()
    work()
    return time.process_time() - began


def measure(file: Path, workspace: fraudlang.Workspace, folder: Path, rounds: int) -> list[Any]:
    rows = read_rows(file)
    past = [{"text": row["text"], "label": row["label"]} for row in rows[:TRAINING_ROWS]]
    model = workspace.train(past, folder)
    events = [Event(row["id"], True, row["text"], row) for row in rows]
    batches = [ParsedBatch.of(own, model.parser, None, None) for own in event_batches(events)]
    parses = [parse for batch in batches for parse in batch.parses.values()]
    rules = mixed_rules(parses, [row["id"] for row in rows])
    facts = list(map(facts_of, batches))
    records = [{"id": row["id"], "text": row["text"]} for row in rows]

    def match() -> int:
        compiled = RuleSet(rules)
        return sum(len(hits) for own in facts for hits in compiled.match(own).values())

    def score() -> None:
        workspace.score(records, model, store=False)

    scoring, matching = medians(rounds, lambda: list(map(processor_seconds, (score, match))))
    figures = f"{scoring:.2f} s", f"{matching:.2f} s", f"{matching / scoring:.1%}"
    return [file.stem, f"{len(rows):,}", f"{match():,}", *figures]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    given = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as scratch,
        fraudlang.Workspace(home=Path(scratch, "home")) as workspace,
    ):
        print_table(
            ("corpus", "texts", "hits", "scoring", "rules", "share"),
            (
                measure(
                    given.data / "text" / f"{name}.csv",
                    workspace,
                    Path(scratch, name),
                    given.rounds,
                )
                for name in ("sms", "jobs")
            ),
        )


if __name__ == "__main__":
    main()
