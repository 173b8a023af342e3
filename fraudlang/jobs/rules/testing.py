"""Try a rule on the stored records, and change nothing."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass
from datetime import date
from pathlib import Path
from typing import Any

import pyarrow as pa
from sqlalchemy import Connection, Row

from fraudlang.decisions.rule_words import FINDERS
from fraudlang.decisions.rules import Conditions, Facts, Rule, RuleSet
from fraudlang.io.writing.tables import open_output
from fraudlang.jobs.rules.cells import StoredCells
from fraudlang.jobs.rules.editing import (
    check_action,
    checked_name,
    read_conditions,
    read_until,
    values_of,
    warn_without_accounts,
)
from fraudlang.progress import advance, log
from fraudlang.store.connection import Store
from fraudlang.store.parses import parses_of
from fraudlang.store.rules import (
    contacts_of,
    stored_rules,
    stream_events,
    stream_rows,
)
from fraudlang.store.samples import Sample, draw_sample
from fraudlang.store.sources import all_sources, check_source

COLUMNS = {"source": str, "id": str, "label": str, "score": float, "matched": str}
LABELS = {True: "fraud", False: "legitimate", None: None}
_SHOWN_HITS = 20  # of each verdict


@dataclass(frozen=True)
class Trial:
    """How many stored records a rule was tried on, and how many it hit by their verdict."""

    records: int
    fraud: int
    legitimate: int
    unjudged: int

    @property
    def hits(self) -> int:
        return self.fraud + self.legitimate + self.unjudged


def test_rule(
    store: Store,
    name: str,
    action: str | None = None,
    *,
    output: str | Path | None = None,
    source: str | None = None,
    until: str | date | None = None,
    author: str | None = None,
    **conditions: Any,
) -> Trial:
    """Count the stored records that a rule would hit, and write each to `output`.

    It takes the arguments of `add_rule`. With no condition, it tries the stored rule `name`.
    """
    name, action = checked_name(name), action or "review"
    check_action(action)
    read_until(until)
    verdicts: Counter[bool | None] = Counter()
    tried = 0
    opened = nullcontext() if output is None else open_output(output, COLUMNS)
    with store.begin() as connection:
        if source is not None:
            check_source(connection, source)
        if any(map(values_of, conditions.values())):
            asked = read_conditions(connection, conditions)
        else:
            asked = stored_rules(connection, name)[0].conditions
        warn_without_accounts(connection, asked)
        cells = StoredCells(connection)
        with opened as written:
            for count, hits in _hits(connection, asked, source, cells):
                verdicts.update(record.label for record, _ in hits)
                if written:
                    written.write(
                        (hit.source, hit.id, LABELS[hit.label], hit.score, detail)
                        for hit, detail in hits
                    )
                advance("Testing", None, f"{(tried := tried + count):,} records")
    trial = Trial(tried, verdicts[True], verdicts[False], verdicts[None])
    log.info(
        f"{name!r} hits {trial.hits:,} of {tried:,} stored records: {trial.fraud:,} fraud, "
        f"{trial.legitimate:,} legitimate, {trial.unjudged:,} unjudged."
    )
    for gap in cells.gaps():
        log.warning("Warning: %s", gap)
    return trial


def preview_rule(store: Store, **conditions: Any) -> dict[str, Any]:
    """Test conditions while somebody waits, which in a large store means on a sample of it.

    It gives the counts of a `Trial`, and some of the hits with each verdict.
    """
    verdicts: Counter[bool | None] = Counter()
    tried, shown, has_people = 0, [], False
    with store.begin() as connection:
        asked = read_conditions(connection, conditions)
        sample = draw_sample(
            connection, campaigns=asked.get("campaign", ()), accounts=asked.get("account", ())
        )
        cells = StoredCells(connection, quick=sample is not None)
        for count, hits in _hits(connection, asked, None, cells, sample):
            tried += count
            for record, detail in hits:
                verdicts[record.label] += 1
                has_people |= record.is_person
                if verdicts[record.label] <= _SHOWN_HITS:
                    named = ("source", "id", "key", "label", "score")
                    more = {"detail": detail, "kind": "enron" if record.is_person else None}
                    shown.append({name: getattr(record, name) for name in named} | more)
    return asdict(Trial(tried, verdicts[True], verdicts[False], verdicts[None])) | {
        "hits": sorted(shown, key=lambda hit: (False, True, None).index(hit["label"])),
        "has_people": has_people,
        "is_sample": sample is not None,
        "gaps": cells.gaps(),
    }


def _hits(
    connection: Connection,
    asked: Conditions,
    source: str | None,
    cells: StoredCells,
    sample: Sample | None = None,
) -> Iterator[tuple[int, list[tuple[Row, str]]]]:
    """Give the size of each batch of stored records, and those that are hit with what matched."""
    rules = RuleSet([Rule("", "review", asked)])

    def tried(records: Sequence[Row], facts: Facts) -> tuple[int, list[tuple[Row, str]]]:
        hits = sorted(rules.match(facts).items())
        return facts.count, [(records[row], matches[0].detail) for row, matches in hits]

    def facts_of(records: Sequence[Row]) -> Facts:
        return Facts(
            len(records),
            contacts={
                row: record.contacts for row, record in enumerate(records) if record.contacts
            },
            accounts=pa.array([record.account for record in records], pa.string()),
            cells=lambda column: cells.of(records, column),
        )

    needs_words = bool(asked.keys() & FINDERS)
    for events in stream_events(connection, source, keys=sample and sample.events):
        facts = facts_of(events)
        facts.parses = parses_of(connection, events) if needs_words else None
        facts.campaigns = {
            row: event.campaign for row, event in enumerate(events) if event.campaign
        }
        if "contact" in asked:
            facts.contacts = dict(enumerate(map(contacts_of, events)))
        yield tried(events, facts)
    if not needs_words and "campaign" not in asked:  # table rows have neither
        names = all_sources(connection) if source is None else [source]
        for name, ids in (sample.rows if sample else dict.fromkeys(names)).items():
            yield from (tried(rows, facts_of(rows)) for rows in stream_rows(connection, name, ids))
