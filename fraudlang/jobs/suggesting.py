"""List the stored events that are most worth judging next."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sqlalchemy import Row

from fraudlang.arrays import Integers
from fraudlang.batches import on_all_cores
from fraudlang.errors import FraudlangError
from fraudlang.jobs.limits import checked_limit
from fraudlang.jobs.stored_events import as_events, recall, scope_of
from fraudlang.language.parsing.parse import Parse
from fraudlang.models.text.cold_start import MOST_UNLABELLED
from fraudlang.models.text.corpus import Recipe
from fraudlang.models.text.gathering import Annotations
from fraudlang.models.text.model import TextModel
from fraudlang.models.text.suggestions import doubtful_labels, most_telling
from fraudlang.progress import advance, log
from fraudlang.records import Event
from fraudlang.scoring.parsed_batch import ParsedBatch, event_batches
from fraudlang.store.connection import Store
from fraudlang.store.suggestions import Scope, judged_events, offer, unjudged_events

COLUMNS: dict[str, type] = {
    **dict.fromkeys(("id", "source", "key", "label"), str),
    "score": float,
    "text": str,
}
DOUBTFUL_COLUMNS = COLUMNS | {"stored_as": str}
_MOST_JUDGED = 2000  # beside those that the model was trained on
_LONGEST_TEXT = 5000
type Line = dict[str, Any]


def suggest(
    store: Store,
    model: TextModel,
    count: int = 20,
    *,
    doubtful: bool = False,
    random: bool = False,
    source: str | None = None,
) -> list[Line]:
    """List the events to judge next as rows of `COLUMNS`, and offer them in the live queue."""
    if model.kind != "text":
        raise FraudlangError(f"`suggest` is for text models, not for the kind {model.kind!r}.")
    if doubtful and random:
        raise FraudlangError("Give --doubtful or --random, not both.")
    count = checked_limit(count, "--count")
    with store.begin() as connection:
        scope = scope_of(connection, [source] if source else [], model)
    if doubtful:
        return _doubtful(store, model, scope)[:count]
    with store.begin() as connection:
        rows = unjudged_events(connection, scope, MOST_UNLABELLED + 1)
        judged = [] if random else judged_events(connection, scope, _MOST_JUDGED)
    if len(rows) > MOST_UNLABELLED:
        log.info(f"These are from the latest {MOST_UNLABELLED:,} unjudged events.")
    if random:
        rows = [rows[place] for place in np.random.default_rng().permutation(len(rows))[:count]]
    events = as_events(rows, model.columns, model)
    if not (found := {n: parse for n, parse in enumerate(_parses(store, model, events)) if parse}):
        return []
    rows, parses = [rows[place] for place in found], list(found.values())
    scores = model.score_parses(parses, [events[place].fields for place in found])
    places: Integers = np.arange(len(rows))
    if not random:
        known = _parses(store, model, as_events(judged, model.columns, model))
        places = most_telling(model, parses, scores, list(filter(None, known)))[:count]
        with store.begin() as connection:
            offer(connection, model.version, scope.relatives, [rows[place] for place in places])
    return [_line(rows[place], parses[place], scores[place]) for place in places]


def _doubtful(store: Store, model: TextModel, scope: Scope) -> list[Line]:
    """List the labelled events whose label cross-validation disputes."""
    with store.begin() as connection:
        data = recall(connection, scope, model.columns, model)
    parses = _parses(store, model, data.events)
    fields, columns = [event.fields for event in data.events], replace(model.columns, account=None)
    corpus = Annotations(data.labels, fields, columns).corpus(parses)
    # Word2Vec is most of the work, and little of the result.
    recipe = Recipe(parser=model.parser, without=("word2vec",), seed=model.training["seed"])
    places, scores = doubtful_labels(corpus, recipe)
    advance("")
    rows = [row for row, parse in zip(data.rows, parses, strict=True) if parse]
    return [
        _line(rows[place], corpus.parses[place], score)
        | {"stored_as": "fraud" if corpus.fraud[place] else "legitimate"}
        for place, score in zip(places, scores, strict=True)
    ]


def _parses(store: Store, model: TextModel, events: Sequence[Event]) -> list[Parse | None]:
    def work(some: list[Event]) -> ParsedBatch:
        return ParsedBatch.of(some, model.parser, model.encoder, store, model)

    batches = on_all_cores(work, event_batches(events))
    return [parse for batch in batches for parse in batch.by_event]


def _line(row: Row, parse: Parse, score: float) -> Line:
    return {
        "id": row.event_id,
        "source": row.source,
        "key": row.key,
        "label": None,
        "score": None if np.isnan(score) else float(score),
        "text": " ".join(parse.text[:_LONGEST_TEXT].split()),
    }
