"""Suggest rules for a campaign, or for confirmed fraud."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from itertools import islice
from typing import Any

from sqlalchemy import Connection, Row

from fraudlang.decisions.rule_candidates import Candidate, best_of, conditions_in
from fraudlang.decisions.rule_words import FINDERS, phrase_key
from fraudlang.errors import FraudlangError
from fraudlang.jobs.limits import checked_limit
from fraudlang.language.dependencies import Dependencies
from fraudlang.progress import advance, log
from fraudlang.store.connection import Store
from fraudlang.store.parses import parses_of
from fraudlang.store.rules import check_campaign, contacts_of, stream_events
from fraudlang.store.samples import draw_sample
from fraudlang.store.sources import check_source

COLUMNS = {
    **dict.fromkeys(("kind", "condition"), str),
    **dict.fromkeys(("inside", "fraud", "legitimate", "unjudged"), int),
}
_TEXTS_SAMPLED = 2_000
_MOST_CONTACTS = _FOR_GROUP = 5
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
        with closing(batches):
            candidates = _candidates(connection, batches)
        size = _count_hits(
            connection,
            candidates,
            stream_events(connection, source),
            lambda event: event.campaign == campaign if campaign else event.label is True,
        )
    group = f"campaign {campaign}" if campaign else "confirmed fraud"
    if size < 2:
        raise FraudlangError(
            f"Suggestions need two stored texts of {group}, and found {size}. "
            "Give verdicts with `fraudlang label`, or choose a campaign with --campaign."
        )
    chosen = _best(candidates, top)
    log.info(f"{len(chosen):,} conditions set the {size:,} texts of {group} apart.")
    return chosen


def suggest_for_group(
    store: Store, campaign: int | str | None, keys: Sequence[str] | None
) -> dict[str, Any]:
    """Suggest for a campaign, or for the events with these keys, while somebody waits.

    Contacts are suggested too. In a large store, hits are counted on a sample.
    """
    with store.begin() as connection:
        campaign = None if campaign is None else check_campaign(connection, campaign)
        with closing(stream_events(connection, None, campaign=campaign, keys=keys)) as batches:
            members = next(batches, ())
        inside = {event.key for event in members}
        candidates = _candidates(connection, [members])
        contacts = Counter(
            contact for event in members for contact in sorted(set(contacts_of(event)))
        )
        candidates["contact"] = {
            contact: Candidate("contact", contact)
            for contact, _ in contacts.most_common(_MOST_CONTACTS)
        }
        sample = draw_sample(connection, events=[*inside], campaigns=[campaign] if campaign else [])
        size = _count_hits(
            connection,
            candidates,
            stream_events(connection, None, keys=sample and sample.events),
            lambda event: event.campaign == campaign if campaign else event.key in inside,
        )
    # Even a contact that one member gives is worth a rule, so none is left out.
    found = [*map(_listed, candidates.pop("contact").values()), *_best(candidates, _FOR_GROUP)]
    return {"size": size, "is_sample": sample is not None, "conditions": found}


def _best(candidates: dict[str, dict[str, Candidate]], top: int) -> list[dict[str, Any]]:
    return [
        _listed(candidate)
        for kind in candidates.values()
        for candidate in best_of([*kind.values()], top)
    ]


def _listed(candidate: Candidate) -> dict[str, Any]:
    cells = (
        candidate.kind,
        candidate.condition,
        len(candidate.inside),
        *(candidate.labels[v] for v in (True, False, None)),
    )
    return dict(zip(COLUMNS, cells, strict=True))


def _candidates(
    connection: Connection, group: Iterable[Sequence[Row]]
) -> dict[str, dict[str, Candidate]]:
    """Give the conditions that most of these events share, by kind and by their finder's key."""
    # Events come in the order of their hashes, so the first are a fair sample.
    parses = (parse for events in group for parse in parses_of(connection, events) if parse)
    sampled = islice(parses, _TEXTS_SAMPLED)
    counts = Counter(found for parse in sampled for found in sorted(set(conditions_in(parse))))
    candidates: dict[str, dict[str, Candidate]] = {kind: {} for kind in _MOST_CANDIDATES}
    for (kind, condition), count in counts.most_common():
        if count > 1 and len(candidates[kind]) < _MOST_CANDIDATES[kind]:
            key = phrase_key(condition) if kind == "phrase" else condition
            candidates[kind].setdefault(key, Candidate(kind, condition))
    return candidates


def _count_hits(
    connection: Connection,
    candidates: dict[str, dict[str, Candidate]],
    batches: Iterable[Sequence[Row]],
    is_inside: Callable[[Row], bool],
) -> int:
    """Count each candidate's hits by verdict, as a rule would find them.

    Return the group's size.
    """
    finders = {kind: FINDERS[kind](candidates[kind]) for kind in _MOST_CANDIDATES}
    contacts = candidates.get("contact", {})
    done = size = 0
    for events in batches:
        pairs = zip(events, parses_of(connection, events), strict=True)
        parsed = [(event, parse) for event, parse in pairs if parse and parse.words]
        if not parsed:
            continue
        labels = [event.label for event, _ in parsed]
        inside = [is_inside(event) for event, _ in parsed]
        batch = Dependencies([parse for _, parse in parsed])
        rows = batch.events.tolist()
        for kind, finder in finders.items():
            for key, row in {(place.key, rows[place.first]) for place in finder.find(batch)}:
                candidates[kind][key].count(done + row, labels[row], inside[row])
        for row, (event, _) in enumerate(parsed if contacts else ()):
            for contact in contacts.keys() & contacts_of(event):
                contacts[contact].count(done + row, labels[row], inside[row])
        done, size = done + len(parsed), size + sum(inside)
        advance("Counting", None, f"{done:,} texts")
    return size
