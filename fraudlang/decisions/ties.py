"""Weigh a record's ties to confirmed frauds and banned accounts.

Anyone can paste another's text or phone number. So a tie to another account never blocks, counts
little for an account that had the text or contact first, and not at all once that was cleared, or
if it is the site's boilerplate.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from fraudlang.decisions.reasons import quote
from fraudlang.decisions.risk import Finding
from fraudlang.language.parsing.parse import Parse
from fraudlang.linking.campaigns import BY_WORDING
from fraudlang.linking.copies import find_copy
from fraudlang.linking.marks import Marks

_BOUNDS = {"copy": 0.9, "contact": 0.8, "passage": 0.6}
_WEIGHT, _WEAK = 2.0, 0.5  # log-odds
_CANDIDATES, _MOST_TIES = 3, 3
_SHORT_TEXT = 12  # marks
_FEW_FRAUDS, _MANY_CLEARED = 3, 8


class Probe(NamedTuple):
    """A record that is being scored."""

    marks: Marks
    subject: bytes
    account: str | None
    moment: float | None
    parse: Parse | None = None

    def may_know(self, other: Any) -> bool:
        """Whether a judged record is another one, and no later than this."""
        is_later = None not in (self.moment, other.moment) and other.moment > self.moment
        return other.subject != self.subject and not is_later


class Tie(NamedTuple):
    kind: str
    fraud: Any  # a `JudgedRecord`
    marks: list[int]  # that the two share
    what: str  # in words
    in_campaigns: tuple[str, str] | None


class Context(NamedTuple):
    """Who else has the marks of some ties."""

    frauds: Mapping[int, Sequence[Any]]
    cleared: Mapping[int, Sequence[Any]]
    widespread: set[int]  # contacts of many unjudged events
    boilerplate: set[int]
    kept: set[int]  # contacts that the user wants to count
    earlier_uses: Mapping[str, Sequence[Any]]  # by account


def likeliest_sources(probe: Probe, frauds: Mapping[int, Sequence[Any]]) -> list[Any]:
    """Choose, of the known holders of each mark, those that an event may have been copied from."""
    shared = [fraud for mark in probe.marks.runs if mark in frauds for fraud in frauds[mark]]
    least = 1 if len(probe.marks.runs) <= _SHORT_TEXT else 2
    counts = Counter(shared).most_common(3 * _CANDIDATES) if shared else []
    return [source for source, count in counts if count >= least and probe.may_know(source)][
        :_CANDIDATES
    ]


def find_ties(
    probe: Probe,
    frauds: Mapping[int, Sequence[Any]],
    sources: Sequence[Any],
    words: Mapping[bytes, np.ndarray],
    boilerplate: set[int],
) -> Iterator[Tie]:
    """Find the first of `sources` that the record copies, and a fraud for each of its contacts."""
    marks = probe.marks
    for fraud in sources:
        known = words.get(fraud.subject, marks.words[:0])
        if probe.parse and len(known) and (copy := find_copy(marks.words, known)):
            span = range(marks.places[copy.words[0]], marks.places[copy.words[-1]] + 1)
            what = f"It copies {copy.share:.0%} of the wording of"
            if copy.kind == "passage":
                what = f"The passage “{quote(probe.parse, span)}” is copied from"
            shared = [
                mark for mark in marks.runs if mark in boilerplate or fraud in frauds.get(mark, ())
            ]
            yield Tie(
                copy.kind,
                fraud,
                shared,
                what,
                BY_WORDING[round(100 * copy.share)] if copy.kind == "copy" else None,
            )
            break
    for contact, mark in zip(marks.contacts, marks.of_contacts, strict=True):
        if holders := [fraud for fraud in frauds.get(mark, ()) if probe.may_know(fraud)]:
            fraud = max(
                holders, key=lambda holder: (holder.account == probe.account, not holder.by_ban)
            )
            yield Tie(
                "contact", fraud, [mark], f"It shares the {contact} with", ("contact", contact)
            )


def weigh_ties(probe: Probe, ties: Sequence[Tie], context: Context) -> list[Finding]:
    """Give the ties that count, the strongest first. Only that one sets a least risk."""
    counted = [(_is_weak(probe, t, context), t) for t in ties if not _is_void(probe, t, context)]
    counted.sort(key=lambda pair: (pair[0], -_BOUNDS[pair[1].kind]))
    findings: list[Finding] = []
    for is_weak, (kind, fraud, _, what, in_campaigns) in counted[:_MOST_TIES]:
        named = f"confirmed fraud {fraud.id[:60]!r}"
        if fraud.by_ban:
            named = f"record {fraud.id[:60]!r} of the banned account {fraud.account[:60]!r}"
        other = {"key": fraud.key, "source": fraud.source, "id": fraud.id, "named": named}
        weight, bound = (_WEAK, None) if is_weak or findings else (_WEIGHT, _BOUNDS[kind])
        joins = in_campaigns if fraud.is_text and not is_weak else None
        is_own = probe.account is not None and fraud.account == probe.account
        findings.append(Finding(kind, f"{what} {named}.", weight, bound, is_own, other, joins))
    return findings


def _is_void(probe: Probe, tie: Tie, context: Context) -> bool:
    """Whether most of what the two share is as much at home in legitimate records."""

    def is_honest(mark: int) -> bool:
        cleared, frauds = (
            [
                holder.account or holder.subject
                for holder in holders.get(mark, ())
                if probe.may_know(holder)
            ]
            for holders in (context.cleared, context.frauds)
        )
        if probe.account in cleared and probe.account not in frauds:
            return True
        # One cleared seller may be the victim, but with no account this record may be theirs.
        more = len(set(cleared)) - len(set(frauds))
        is_mostly_cleared = bool(cleared) and more >= (probe.account is not None)
        return mark not in context.kept and (
            is_mostly_cleared or len(set(cleared)) >= _MANY_CLEARED
        )

    honest = {mark for mark in tie.marks if mark in context.boilerplate or is_honest(mark)}
    if 2 * len(honest) <= len(tie.marks):
        return False
    # A short fraud above a long footer is still a copy if its own words are.
    telling, wording = set(tie.marks) - honest, set(probe.marks.runs) - honest
    return not (tie.kind == "copy" and len(telling) >= max(2, len(wording) / 2))


def _is_weak(probe: Probe, tie: Tie, context: Context) -> bool:
    """Whether a tie counts for little: its contact is widespread, or this account had it first."""
    fraud, mark = tie.fraud, tie.marks[0]
    if probe.account is not None and fraud.account == probe.account:
        return False
    if mark in context.widespread - context.kept and len(context.frauds[mark]) < _FEW_FRAUDS:
        return True
    marks, least = ({mark}, 1) if tie.kind == "contact" else (set(probe.marks.runs), 2)
    return any(
        use.count_among(marks) >= least
        and (
            use.stored_at < fraud.stored_at
            if None in (use.moment, fraud.moment)
            else use.moment < fraud.moment
        )
        for use in context.earlier_uses.get(probe.account or "", ())
    )
