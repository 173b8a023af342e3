"""Gather everything that an exported report shows, as plain data."""

import math
from collections.abc import Sequence
from datetime import UTC, datetime

from sqlalchemy import Row

from fraudlang.models.card import problems_of
from fraudlang.models.model import Model
from fraudlang.models.text.model import TextModel
from fraudlang.store.evidence import sample_parses, stored_evidence, stored_features
from fraudlang.store.last_day import LastDay
from fraudlang.store.models import own_sources
from fraudlang.store.ranking import Ranking
from fraudlang.store.sentence_vectors import with_stored_vectors
from fraudlang.web.drift import EDGES, LEAST_EVENTS, score_drift, word_drift
from fraudlang.web.items import Json, cut
from fraudlang.web.notices import notices
from fraudlang.web.patterns import Patterns
from fraudlang.web.performance import no_longer_holds, performance
from fraudlang.web.row_items import row_item
from fraudlang.web.text_items import text_items

_SAMPLE = 1000
_LONGEST_SAMPLED = 50_000  # bytes
_ENOUGH_FOR_PATTERNS = 200
_UNSCORED = 200


def contents(model: Model, folder: str, ranking: Ranking, top: int, *, demo: bool) -> Json:
    """Give what an export holds."""
    waiting = ranking.highest(top, judged=False)
    # Those with a verdict can be looked up and corrected, but must not crowd out the work.
    judged = ranking.highest(max(top // 5, top - len(waiting)), judged=True)
    rows = sorted([*waiting, *judged], key=_place_in_queue)
    found = overview(model, ranking, rows, demo=demo)
    if isinstance(model, TextModel):
        items = text_items(ranking.connection, rows)
    else:
        stored = stored_features(ranking.connection, {row.model for row in rows})
        items = [row_item(row, stored[row.model]) for row in rows]
    return found | {
        "items": items,
        "folder": folder,
        "source": ranking.source,
        "made_at": datetime.now(UTC).isoformat(),
        "notices": notices(model.settings(), folder, ranking.counts(), ranking, demo=demo),
    }


def overview(model: Model, ranking: Ranking, rows: Sequence[Row], *, demo: bool) -> Json:
    """Give what the Model and Drift pages show. Patterns come from `rows` and the latest scores."""
    settings, about, counts = model.settings(), model.describe(), ranking.counts()
    last_day = LastDay(ranking, model.version)
    sample = last_day.sample(_SAMPLE)
    if isinstance(model, TextModel):
        specific = _text_overview(model, ranking, rows, sample)
    else:
        specific = _table_overview(model, rows, sample)
    histogram = last_day.histogram(EDGES)
    drift = None
    if histogram.counts.any() and model.decision.held_out is not None:
        tested = (model.validation or {}).get("rows", LEAST_EVENTS)
        drift = score_drift(model.decision, tested, histogram)
    is_vote = settings.get("method") == "vote"
    results = performance(model.decision, model.validation, calibrated=not is_vote)
    return {
        **specific,
        "trained_on": [about.frauds, about.legitimate],
        "how_tested": about.how_tested,
        "problems": problems_of(settings) + specific.get("left_out", []),
        "kind": settings["kind"],
        "is_vote": is_vote,
        "model": model.version,
        "threshold": model.decision.threshold,
        "decision": model.decision.describe(),
        "demo": demo,
        "counts": counts._asdict()
        | {"scored_at": counts.scored_at and counts.scored_at.isoformat()},
        "latest_only": ranking.latest if ranking.is_partial() else None,
        "unscored": [
            row._asdict() | {"status": cut(row.status, 300)} for row in ranking.unscored(_UNSCORED)
        ],
        # The demo's fictional listings say nothing of accuracy, so no figure of it is in the file.
        "performance": None if demo else results,
        "score_drift": drift,
        "drift_period": last_day.period(),
        "least_for_drift": LEAST_EVENTS,
    }


def _place_in_queue(row: Row) -> tuple[bool, float]:
    return not row.flagged, -math.inf if row.risk is None else -row.risk


def _text_overview(
    model: TextModel, ranking: Ranking, rows: Sequence[Row], sample: Sequence[Row]
) -> Json:
    connection, patterns, training = ranking.connection, Patterns(), model.training
    queued = [row for row in rows if row.model == model.version and row.score is not None]
    for found in stored_evidence(connection, queued, _LONGEST_SAMPLED):
        patterns.add_text(found.parse, found.contributions)
    parses = []
    for found in stored_evidence(connection, sample, _LONGEST_SAMPLED):
        patterns.add_text(found.parse, found.contributions)
        parses.append(found.parse)
    scored = patterns.events
    if scored < _ENOUGH_FOR_PATTERNS:
        sources = own_sources(connection, model)
        past = sample_parses(connection, sources, training["parser"], _SAMPLE, _LONGEST_SAMPLED)
        if model.encoder:
            versions = training["parser"], model.encoder.version
            past = list(with_stored_vectors(connection, past, *versions).values())
        for parse, evidence in zip(past, model.weigh(past, [{}] * len(past)), strict=True):
            if evidence:
                patterns.add_text(parse, evidence.contributions)
    return {
        "patterns": patterns.strongest() | {"from_training": patterns.events - scored},
        "word_drift": word_drift(training["vocabulary"], parses),
        "reads": [*model.columns.text, *model.columns.features],
        "threshold_moved": _flagging(training["decision"]) != _flagging(model.decision.describe()),
    }


def _flagging(description: str) -> str:
    """Keep the part of a decision's description that is about flagging, not blocking."""
    return description.partition(" Blocks")[0]


def _table_overview(model: Model, rows: Sequence[Row], sample: Sequence[Row]) -> Json:
    patterns, training, features = Patterns(), model.training, model.features
    distinct = {
        (row.source, row.id, row.key): row
        for row in (*rows, *sample)
        if row.model == model.version and row.score is not None
    }
    patterns.add_rows(list(distinct.values()), features)
    return {
        "patterns": patterns.strongest() | {"from_training": 0},
        "threshold_moved": model.validation and no_longer_holds(model.validation, model.decision),
        "reads": [feature.name for feature in features],
        "left_out": [f"{name} was left out: {why}" for name, why in training["left_out"].items()],
    }
