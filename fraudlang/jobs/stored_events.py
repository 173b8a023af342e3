"""Read stored events back, as a model would have read their files."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, Row

from fraudlang.arrays import Floats
from fraudlang.errors import FraudlangError
from fraudlang.evaluation.verdict_bias import Review, pool_weights
from fraudlang.io.reading.columns import match_column
from fraudlang.io.reading.formats import ColumnFormat
from fraudlang.models.text.cold_start import LEAST_FAIR, LEAST_UNLABELLED, MOST_UNLABELLED
from fraudlang.models.text.explanation import Explanation
from fraudlang.models.text.model import TextModel
from fraudlang.progress import log
from fraudlang.records import Columns, Event
from fraudlang.store.connection import Store
from fraudlang.store.events import find_events, labelled_events, labelled_sources, unjudged_scores
from fraudlang.store.models import own_sources, relatives_of, training_runs
from fraudlang.store.sources import check_source
from fraudlang.store.suggestions import Scope, count_pool, unjudged_events


class Labelled(NamedTuple):
    events: list[Event]
    labels: list[bool | None]
    review: Review | None = None
    rows: Sequence[Row] = ()  # as the events are stored


def explain_stored(
    store: Store, model: TextModel, id: str, source: str | None
) -> list[Explanation]:
    model.require_kind("text")
    with store.begin() as connection:
        rows = find_events(connection, id, source, model.version)
    return [model.explain(row.description, _cells(row, model.columns, model)) for row in rows]


def choose_sources(
    connection: Connection, asked: Sequence[str], parent: TextModel | None
) -> tuple[list[str], Columns]:
    """Choose the sources to learn from, and find the columns that a model last read them with."""
    for source in asked:
        check_source(connection, source)
    if parent:
        return list(asked) or own_sources(connection, parent), parent.columns
    found = {k: v for k, v in labelled_sources(connection).items() if k in asked or not asked}
    models = {model["name"]: model["columns"] for model in found.values() if model}
    if not asked and len(models) > 1:
        raise FraudlangError(
            f"The labelled events belong to several models: {', '.join(map(repr, models))}. Name "
            "the folder of one with --against DIR, or name sources with --source NAME."
        )
    return list(found), Columns.from_json(next(iter(models.values()), {"text": ["text"]}))


def scope_of(connection: Connection, asked: Sequence[str], parent: TextModel | None) -> Scope:
    """Choose the events to work on: all of the `asked` sources, or else those of `parent`."""
    runs = training_runs(connection, parent) if parent and not asked else None
    relatives = relatives_of(connection, parent) if parent else []
    return Scope(choose_sources(connection, asked, parent)[0], runs, relatives)


def as_events(rows: Sequence[Row], columns: Columns, model: TextModel | None) -> list[Event]:
    """Give stored events the columns that the model reads, blank where they have none."""
    blank = dict.fromkeys(_needed_columns(columns), "")
    cells = (blank | _cells(row, columns, model, blank_unreadable=True) for row in rows)
    pairs = zip(rows, cells, strict=True)
    return [Event(row.event_id, True, row.description, fields) for row, fields in pairs]


def recall(
    connection: Connection,
    scope: Scope,
    columns: Columns,
    parent: TextModel | None,
    *,
    for_training: bool = False,
) -> Labelled:
    """Fetch the labelled events, and what is known of how they were chosen.

    `for_training`, the unlabelled ones follow them where a cold start may need those.
    """
    sources = scope.sources
    if not (rows := labelled_events(connection, scope, columns.text)):
        of = f" of the sources {', '.join(map(repr, sources[:10]))}" * bool(sources)
        raise FraudlangError(
            f"No stored event{of} has a verdict. Store some with `fraudlang label FILE`, or name "
            "other sources with --source NAME."
        )
    counts = Counter(row.source for row in rows).most_common()
    listed = ", ".join(f"{name!r} ({count:,})" for name, count in counts[:10])
    log.info("Labelled events from: %s.", listed + ", and more" * (len(counts) > 10))
    for name in _needed_columns(columns):
        if not any(match_column(list(row.fields), name) for row in rows):
            raise FraudlangError(f"No stored event with a verdict has a column {name!r}.")
    labels, spare = [row.label for row in rows], []
    if for_training and (parent.is_cold if parent else labels.count(False) < LEAST_FAIR):
        spare = unjudged_events(connection, scope, MOST_UNLABELLED)
    events = as_events(stored := [*rows, *spare], columns, parent)
    if columns.time and columns.time not in columns.features:
        _normalise_times(events, stored, columns.time)
    unjudged = unjudged_scores(connection, sources)
    review = Review(
        np.array([row.score for row in rows] + [None] * len(spare), float),
        np.array([bool(row.flagged) for row in rows] + [False] * len(spare)),
        np.array([row.score for row in unjudged], float),
        np.array([row.flagged for row in unjudged], bool),
        np.append(_pool_weights(connection, scope, rows), np.zeros(len(spare))),
    )
    return Labelled(events, labels + [None] * len(spare), review, stored)


def _pool_weights(connection: Connection, scope: Scope, rows: Sequence[Row]) -> Floats:
    """Weigh the verdicts on a training file's unlabelled rows, which have no score to go by."""
    facts = [(row.label, row.is_filed, row.was_suggested, row.was_unlabelled) for row in rows]
    fraud, filed, suggested, pooled = np.array(facts, bool).T
    pooled &= ~filed & [row.score is None for row in rows]
    unlabelled, unjudged = count_pool(connection, scope)
    weights = pool_weights(fraud, pooled & suggested, pooled & ~suggested, unjudged)
    if np.sum(filed & ~fraud) < LEAST_FAIR and unlabelled >= LEAST_UNLABELLED:
        weights[filed] = 0  # the few labels that a cold start begins with are no sample
    return weights


def _needed_columns(columns: Columns) -> list[str]:
    return list(filter(None, (*columns.features, columns.group, columns.time)))


def _normalise_times(events: list[Event], rows: Sequence[Row], column: str) -> None:
    """Rewrite the time column as Unix time. An event with no time counts as the latest."""
    latest = max((row.moment for row in rows if row.moment is not None), default=None)
    cells = [event.fields[column] for event in events]
    typed = ColumnFormat(column, "date").moments(cells)
    for event, row, as_typed in zip(events, rows, typed.tolist(), strict=True):
        moment = (
            row.moment if row.moment is not None else latest if np.isnan(as_typed) else as_typed
        )
        if moment is not None:
            event.fields[column] = f"{moment:.6f}"


def _cells(
    row: Row, columns: Columns, model: TextModel | None, *, blank_unreadable: bool = False
) -> dict[str, str]:
    """Give an event's other cells, under the model's names and in its training file's formats."""
    cells = dict(row.fields)
    for name in _needed_columns(columns):
        if spelt := match_column(list(cells), name):
            cells[name] = cells.pop(spelt)
    read_as = {
        saved["name"]: ColumnFormat(**saved) for saved in (row.columns or {}).get("formats", ())
    }
    is_unreadable = blank_unreadable and (row.status or "").startswith("unreadable")
    for wanted in model.formats if model else ():
        found = read_as.get(wanted.name, wanted)
        is_doubtful = found != wanted or is_unreadable
        if is_doubtful and wanted.name in cells and wanted.kind == found.kind != "category":
            (number,) = found.numbers([cells[wanted.name]]).tolist()
            if np.isnan(number):
                cells[wanted.name] = "" if blank_unreadable else cells[wanted.name]
            elif wanted.kind == "date":
                cells[wanted.name] = datetime.fromtimestamp(number, UTC).isoformat()
            else:
                cells[wanted.name] = f"{number:.6f}".replace(".", wanted.decimal or ".")
    return cells
