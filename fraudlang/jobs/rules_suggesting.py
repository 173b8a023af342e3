"""Suggest rules for a campaign, or for confirmed fraud."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice
from typing import Any

from sqlalchemy import Connection

from fraudlang.decisions.rule_candidates import Candidate, best_of, conditions_in
from fraudlang.decisions.rule_words import FINDERS, phrase_key
from fraudlang.errors import FraudlangError
from fraudlang.jobs.limits import checked_limit
from fraudlang.language.dependencies import Dependencies
from fraudlang.language.parsing.parse import Parse
from fraudlang.progress import advance, log
from fraudlang.store.connection import Store
from fraudlang.store.rules import check_campaign, parses_of, stream_events
from fraudlang.store.sources import check_source

COLUMNS = {
    **dict.fromkeys(("kind", "condition"), str),
    **dict.fromkeys(("inside", "fraud", "legitimate", "unjudged"), int),
}
_TEXTS_SAMPLED = 2_000
_MOST_CANDIDATES = {"triple": 4_000, "phrase": 12_000}


def suggest_rules(
    store: Store, campaign: int | None = None, *, source: str | None = None, top: int = 10
) -> list[dict[str, Any]]:
    """List the `top` triples and phrases that set a campaign, or else confirmed fraud, apart.

    Each comes with its hits inside that group, and with all its hits by verdict. `source` keeps
    both to one source.
    """
    top = checked_limit(top)
    with store.begin() as connection:
        if source is not None:
            check_source(connection, source)
        if campaign is not None:
            campaign = check_campaign(connection, campaign)
        batches = stream_events(connection, source, campaign=campaign, only_fraud=not campaign)
        parses = (own for events in batches for own in parses_of(connection, events) if own)
        # Events come in the order of their hashes, so the first are a fair sample.
        candidates = _candidates(islice(parses, _TEXTS_SAMPLED))
        batches.close()
        size = _count_hits(connection, candidates, campaign, source)
    group = f"campaign {campaign}" if campaign else "confirmed fraud"
    if size < 2:
        raise FraudlangError(
            f"Suggestions need two stored texts of {group}, and found {size}. "
            "Give verdicts with `fraudlang label`, or choose a campaign with --campaign."
        )
    chosen = [own for by_key in candidates.values() for own in best_of([*by_key.values()], top)]
    log.info(f"{len(chosen):,} conditions set the {size:,} texts of {group} apart.")
    rows = (
        (own.kind, own.condition, len(own.inside), *(own.labels[v] for v in (True, False, None)))
        for own in chosen
    )
    return [dict(zip(COLUMNS, row, strict=True)) for row in rows]


def _candidates(parses: Iterable[Parse]) -> dict[str, dict[str, Candidate]]:
    """Give the conditions that most of these texts share, by kind and by their finder's key."""
    counts = Counter(found for parse in parses for found in sorted(set(conditions_in(parse))))
    candidates: dict[str, dict[str, Candidate]] = {kind: {} for kind in _MOST_CANDIDATES}
    for (kind, condition), count in counts.most_common():
        if count > 1 and len(candidates[kind]) < _MOST_CANDIDATES[kind]:
            key = phrase_key(condition) if kind == "phrase" else condition
            candidates[kind].setdefault(key, Candidate(kind, condition))
    return candidates


def _count_hits(
    connection: Connection,
    candidates: dict[str, dict[str, Candidate]],
    campaign: int | None,
    source: str | None,
) -> int:
    """Give each candidate its record, found as a rule would find it, and count the group."""
    finders = {kind: FINDERS[kind](by_key) for kind, by_key in candidates.items()}
    done = size = 0
    for events in stream_events(connection, source):
        pairs = zip(events, parses_of(connection, events), strict=True)
        parsed = [(event, parse) for event, parse in pairs if parse and parse.words]
        if not parsed:
            continue
        labels = [event.label for event, _ in parsed]
        inside = [e.campaign == campaign if campaign else e.label is True for e, _ in parsed]
        batch = Dependencies([parse for _, parse in parsed])
        rows = batch.events.tolist()
        for kind, finder in finders.items():
            for key, row in {(place.key, rows[place.first]) for place in finder.find(batch)}:
                candidates[kind][key].count(done + row, labels[row], inside[row])
        done, size = done + len(parsed), size + sum(inside)
        advance("Counting", None, f"{done:,} texts")
    return size
