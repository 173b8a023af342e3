"""Try a rule on the stored records, and change nothing."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import date
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import Connection, Row

from fraudlang.decisions.rule_cells import as_text
from fraudlang.decisions.rule_words import FINDERS
from fraudlang.decisions.rules import Conditions, Facts, Rule, RuleSet
from fraudlang.io.reading.columns import match_column
from fraudlang.io.writing.tables import open_output
from fraudlang.jobs.rules import (
    check_action,
    checked_name,
    read_conditions,
    read_until,
    values_of,
    warn_without_accounts,
)
from fraudlang.linking.contacts import find_contacts
from fraudlang.models.transactions.kept_rows import CONTENT
from fraudlang.progress import advance, log
from fraudlang.store.connection import Store
from fraudlang.store.row_batches import load_batches
from fraudlang.store.rules import id_columns, parses_of, stored_rules, stream_events, stream_rows
from fraudlang.store.sources import all_sources, check_source

COLUMNS = {"source": str, "id": str, "label": str, "score": float, "matched": str}
LABELS = {True: "fraud", False: "legitimate", None: None}
_UNKNOWN = "\0"  # a cell that the store lacks. No rule can ask for it, as one can for a blank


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
        rules, cells = RuleSet([Rule(name, action, asked)]), _StoredCells(connection)
        with opened as written:
            for records, facts in _stored_facts(connection, asked, source, cells):
                hits = [(records[row], own[0]) for row, own in sorted(rules.match(facts).items())]
                verdicts.update(record.label for record, _ in hits)
                if written:
                    written.write(
                        (own.source, own.id, LABELS[own.label], own.score, hit.detail)
                        for own, hit in hits
                    )
                advance("Testing", None, f"{(tried := tried + facts.count):,} records")
    trial = Trial(tried, verdicts[True], verdicts[False], verdicts[None])
    log.info(
        f"{name!r} hits {trial.hits:,} of {tried:,} stored records: {trial.fraud:,} fraud, "
        f"{trial.legitimate:,} legitimate, {trial.unjudged:,} unjudged."
    )
    for column, count in (+cells.lacking).items():
        why = (
            " Of a table row that was not flagged, the store has only the columns that its "
            "model reads."
        )
        log.warning(
            f"Warning: {count:,} of them have no stored {column!r}, and so cannot be hit."
            + why * (column in cells.lacking_in_rows)
        )
    return trial


class _StoredCells:
    """The cells of stored records: as typed where those are kept, or else as packed to retrain."""

    def __init__(self, connection: Connection) -> None:
        self.lacking: Counter[str] = Counter()
        self.lacking_in_rows: set[str] = set()
        self._connection = connection
        self._is_id = cache(lambda source, name: match_column(id_columns(connection, source), name))
        self._packed = cache(self._unpack)

    def of(self, records: Sequence[Row], column: str) -> pa.Array:
        name_among = cache(lambda names: match_column(names, column))
        typed = (own.fields and own.fields.get(name_among((*own.fields,))) for own in records)
        cells = pa.array([own if isinstance(own, str) else None for own in typed], pa.string())
        ids = [own.id if self._is_id(own.source, column) else None for own in records]
        cells = cells.fill_null(pa.array(ids, pa.string()))
        if hasattr(records[0], "content"):
            contents, packed = self._packed(records[0].source, column)
            wanted = np.array([own.content for own in records]).view(np.uint64)
            if len(contents):
                places = contents.searchsorted(wanted).clip(max=len(contents) - 1)
                cells = cells.fill_null(
                    packed.take(pa.array(places, mask=contents[places] != wanted))
                )
            if cells.null_count:
                self.lacking_in_rows.add(column)
        self.lacking[column] += cells.null_count
        return cells.fill_null(_UNKNOWN)

    def _unpack(self, source: str, column: str) -> tuple[np.ndarray, pa.Array]:
        """Give a source's cells in one column, after the sorted hashes of their rows."""
        hashes, parts = [np.empty(0, np.uint64)], [pa.array([], pa.string())]
        for batch in load_batches(self._connection, [source]):
            names = batch.rows.column_names
            name = match_column([own for own in names if not own.startswith(" ")], column)
            if name and CONTENT in names:
                cells = batch.rows[name]
                hashes.append(batch.rows[CONTENT].to_numpy())
                parts.append(as_text(pc.if_else(cells.is_null(nan_is_null=True), None, cells)))
        order = np.argsort(contents := np.concatenate(hashes))
        return contents[order], pa.concat_arrays(parts).take(order)


def _stored_facts(
    connection: Connection, asked: Conditions, source: str | None, cells: _StoredCells
) -> Iterator[tuple[Sequence[Row], Facts]]:
    """Give each batch of stored records with the facts that these conditions ask about."""

    def facts_of(records: Sequence[Row]) -> Facts:
        return Facts(
            len(records),
            contacts={row: own.contacts for row, own in enumerate(records) if own.contacts},
            accounts=pa.array([own.account for own in records], pa.string()),
            cells=lambda column: cells.of(records, column),
        )

    needs_words = bool(asked.keys() & FINDERS)
    for events in stream_events(connection, source):
        facts = facts_of(events)
        facts.parses = parses_of(connection, events) if needs_words else None
        facts.campaigns = {row: own.campaign for row, own in enumerate(events) if own.campaign}
        if "contact" in asked:
            facts.contacts = {
                row: find_contacts(own.text or "") if own.contacts is None else own.contacts
                for row, own in enumerate(events)
            }
        yield events, facts
    if not needs_words and "campaign" not in asked:  # table rows have neither
        for name in all_sources(connection) if source is None else [source]:
            yield from ((rows, facts_of(rows)) for rows in stream_rows(connection, name))
