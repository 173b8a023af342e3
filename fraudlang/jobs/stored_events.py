"""Read stored events back, as a model would have read their files."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, Row

from fraudlang.errors import FraudlangError
from fraudlang.evaluation.verdict_bias import Review
from fraudlang.io.reading.columns import match_column
from fraudlang.io.reading.formats import ColumnFormat
from fraudlang.models.text.explanation import Explanation
from fraudlang.models.text.model import TextModel
from fraudlang.progress import log
from fraudlang.records import Columns, Event
from fraudlang.store.connection import Store
from fraudlang.store.events import find_events, labelled_events, labelled_sources, unjudged_scores
from fraudlang.store.models import own_sources, relatives_of
from fraudlang.store.sources import check_source


class Labelled(NamedTuple):
    events: list[Event]
    labels: list[bool | None]
    review: Review | None = None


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
    models = {own["name"]: own["columns"] for own in found.values() if own}
    if not asked and len(models) > 1:
        raise FraudlangError(
            f"The labelled events belong to several models: {', '.join(map(repr, models))}. Name "
            "the folder of one with --against DIR, or name sources with --source NAME."
        )
    return list(found), Columns.from_json(next(iter(models.values()), {"text": ["text"]}))


def recall(
    connection: Connection,
    sources: list[str],
    columns: Columns,
    parent: TextModel | None,
    runs: list[int] | None,
) -> Labelled:
    """Fetch the labelled events of these sources, and what is known of how they were chosen.

    `runs` are those that `parent` was trained in, if only its own events are wanted.
    """
    relatives = relatives_of(connection, parent) if parent else []
    if not (rows := labelled_events(connection, sources, columns.text, runs, relatives)):
        of = f" of the sources {', '.join(map(repr, sources[:10]))}" * bool(sources)
        raise FraudlangError(
            f"No stored event{of} has a verdict. Store some with `fraudlang label FILE`, or name "
            "other sources with --source NAME."
        )
    counts = Counter(row.source for row in rows).most_common()
    listed = ", ".join(f"{name!r} ({count:,})" for name, count in counts[:10])
    log.info("Labelled events from: %s.", listed + ", and more" * (len(counts) > 10))
    cells = [_cells(row, columns, parent, blank_unreadable=True) for row in rows]
    needed = list(filter(None, (*columns.features, columns.group, columns.time)))
    for name in needed:
        if not any(name in own for own in cells):
            raise FraudlangError(f"No stored event with a verdict has a column {name!r}.")
    events = [
        Event(row.event_id, True, row.description, dict.fromkeys(needed, "") | own)
        for row, own in zip(rows, cells, strict=True)
    ]
    if columns.time and columns.time not in columns.features:
        _date(events, rows, columns.time)
    unjudged = unjudged_scores(connection, sources)
    review = Review(
        *(np.array([row.score for row in rows], float), np.array([bool(r.flagged) for r in rows])),
        np.array([row.score for row in unjudged], float),
        np.array([row.flagged for row in unjudged], bool),
    )
    return Labelled(events, [row.label for row in rows], review)


def _date(events: list[Event], rows: Sequence[Row], column: str) -> None:
    """Write times one way, whatever their files did. An event without one came after the rest."""
    latest = max((row.moment for row in rows if row.moment is not None), default=None)
    cells = [event.fields[column] for event in events]
    typed = np.fmax(*(ColumnFormat(column, kind).numbers(cells) for kind in ("date", "number")))
    for event, row, as_typed in zip(events, rows, typed.tolist(), strict=True):
        moment = (
            row.moment if row.moment is not None else latest if np.isnan(as_typed) else as_typed
        )
        if moment is not None:
            event.fields[column] = f"{moment:.6f}"


def _cells(
    row: Row, columns: Columns, model: TextModel | None, *, blank_unreadable: bool = False
) -> dict[str, str]:
    """The event's other cells, under the model's names and in the formats of its training file."""
    cells = dict(row.fields)
    for name in filter(None, (*columns.features, columns.group, columns.time)):
        if spelt := match_column(list(cells), name):
            cells[name] = cells.pop(spelt)
    read_as = {own["name"]: ColumnFormat(**own) for own in (row.columns or {}).get("formats", ())}
    is_unreadable = blank_unreadable and (row.status or "").startswith("unreadable")
    for wanted in model.formats if model else ():
        found = read_as.get(wanted.name, wanted)
        is_doubtful = found != wanted or is_unreadable
        if is_doubtful and wanted.name in cells and wanted.kind == found.kind != "category":
            (number,) = found.numbers([cells[wanted.name]]).tolist()
            if np.isnan(number):
                cells[wanted.name] = "" if blank_unreadable else cells[wanted.name]
            elif wanted.kind == "date":
                cells[wanted.name] = _as_date(number)
            else:
                cells[wanted.name] = f"{number:.6f}".replace(".", wanted.decimal or ".")
    return cells


def _as_date(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat()
