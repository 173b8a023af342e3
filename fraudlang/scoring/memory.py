"""Ask the store what it knows of a batch's records: their ties, and what reviewers said of them."""

import time
from collections.abc import Callable, Mapping, Sequence
from itertools import chain

from sqlalchemy import Connection

from fraudlang.decisions.risk import Finding
from fraudlang.decisions.ties import Context, Probe, Tie, find_ties, likeliest_sources, weigh_ties
from fraudlang.linking.boilerplate import SAMPLE, boilerplate_in
from fraudlang.store.accounts import earlier_uses
from fraudlang.store.contact_notes import noted_marks
from fraudlang.store.judged import JudgedRecord, cleared_mark, holders_of, verdicts_on, words_of
from fraudlang.store.marks import holder_counts, ordinary_marks
from fraudlang.store.runs import Run

_SAMPLE_LASTS = 60  # seconds
_WIDESPREAD = 50  # events with one contact
_CONFIRMED = Finding("confirmed", "A reviewer confirmed this record as fraud.", 4, 0.99)
_CLEARED = Finding("cleared", "A reviewer cleared this record.", -4, 0.01)
_CLEARED_TEXT = Finding("cleared", "This text was cleared before, for this account.", -4, 0.01)


class Boilerplate:
    """Finds the marks of the site's boilerplate once for a run, or for a quick series of runs."""

    def __init__(self) -> None:
        self._found: tuple[int, float, set[int]] = (0, 0.0, set())

    def __call__(self, connection: Connection, run: Run) -> set[int]:
        run_id, until, marks = self._found
        if run_id != run.id and (start := time.monotonic()) > until:
            sample = ordinary_marks(connection, run.id, SAMPLE)
            # A small store is quick to sample, and may look quite different a moment later.
            until = start + _SAMPLE_LASTS * (len(sample) / SAMPLE) ** 2
            self._found = run.id, until, (marks := boilerplate_in(sample))
        return marks


def ties_to_fraud(
    connection: Connection, probes: Mapping[int, Probe], boilerplate: Callable[[], set[int]] = set
) -> dict[int, list[Finding]]:
    """Find, by row, the ties that count. `boilerplate` is slow, and only called for a tie."""
    marks = chain.from_iterable(own.marks.runs + own.marks.of_contacts for own in probes.values())
    if not (frauds := holders_of(connection, marks, is_fraud=True)):
        return {}
    kept, ignored = noted_marks(connection)
    if not (found := _find(connection, probes, frauds, ignored)):
        return {}
    if (common := boilerplate() - kept) & frauds.keys():
        found = _find(connection, {row: probes[row] for row in found}, frauds, ignored | common)
    if not (ties := list(chain.from_iterable(found.values()))):
        return {}
    counts, _ = holder_counts(connection, {t.marks[0] for t in ties if t.kind == "contact"})
    context = Context(
        frauds,
        holders_of(connection, chain.from_iterable(tie.marks for tie in ties), is_fraud=False),
        {mark for mark, count in counts.items() if count >= _WIDESPREAD},
        common,
        kept,
        earlier_uses(connection, {probes[row].account or "" for row in found}),
    )
    weighed = ((row, weigh_ties(probes[row], own, context)) for row, own in found.items())
    return {row: findings for row, findings in weighed if findings}


def _find(
    connection: Connection,
    probes: Mapping[int, Probe],
    frauds: Mapping[int, Sequence[JudgedRecord]],
    left_out: set[int],
) -> dict[int, list[Tie]]:
    frauds = {mark: holders for mark, holders in frauds.items() if mark not in left_out}
    candidates = {row: likeliest_sources(probe, frauds) for row, probe in probes.items()}
    words = words_of(connection, set(chain.from_iterable(candidates.values())))
    return {
        row: ties
        for row, probe in probes.items()
        if (ties := [*find_ties(probe, frauds, candidates[row], words, left_out)])
    }


def with_verdicts(
    connection: Connection,
    probes: Mapping[int, Probe],
    ties: dict[int, list[Finding]],
    stored_before: Sequence[bytes],
) -> dict[int, list[Finding]]:
    """Add what reviewers said of these very events, or of their texts in the same accounts."""
    verdicts = verdicts_on(connection, stored_before) if stored_before else {}
    marks = {
        row: cleared_mark(probe.account, probe.parse.text)
        for row, probe in probes.items()
        if probe.account and probe.parse
    }
    cleared = holders_of(connection, marks.values(), is_fraud=False) if marks else {}
    findings = dict(ties)
    for row, probe in probes.items():
        # Its other columns may have changed since, so a firm tie by contact outlasts a clearing.
        firm = [own for own in ties.get(row, ())[:1] if own.bound and own.kind == "contact"]
        if verdict := verdicts.get(probe.subject):
            findings[row] = [_CONFIRMED]
        elif verdict is False:
            findings[row] = [_CLEARED]
        elif not firm and any(map(probe.may_know, cleared.get(marks.get(row, 0), ()))):
            findings[row] = [_CLEARED_TEXT]
    return findings
