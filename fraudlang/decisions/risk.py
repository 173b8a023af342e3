"""Turn a batch's scores, and what the store knows, into risks and actions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fraudlang.arrays import Booleans, Floats, Integers
from fraudlang.decisions.reasons import account_reasons
from fraudlang.decisions.rules import Hit
from fraudlang.evaluation.calibration import log_odds, probability
from fraudlang.models.accounts import DEFAULT_WEIGHTS, TERMS, Past
from fraudlang.models.model import Model

_RULINGS = {"block": "block", "review": "review", "allow": "pass"}
_PAST_THRESHOLD = 0.5  # log-odds


class Finding(NamedTuple):
    """One thing that the store knows of a record."""

    kind: str
    detail: str  # in plain words
    weight: float  # the log-odds that it adds, or more where it must reach its `bound`
    bound: float | None = None  # a risk that it raises the record to, or lowers it to
    is_own: bool = True  # false if another account could have brought it about
    other: Mapping[str, str] = {}  # what names the record that it is tied to
    campaign_tie: tuple[str, str] | None = None  # its kind and detail, if it joins two events


BANNED = Finding("banned", "The account is banned.", 4, 0.99)


@dataclass
class Knowledge:
    """What the store knows of a batch. Findings and hits are by row."""

    past: Past | None = None
    findings: dict[int, list[Finding]] = field(default_factory=dict)
    hits: Mapping[int, Sequence[Hit]] = field(default_factory=dict)

    def add(self, findings: Mapping[int, Finding]) -> None:
        """Put a finding after each row's others, unless a reviewer has cleared the row."""
        for row, finding in findings.items():
            if all(own.weight > 0 for own in self.findings.setdefault(row, [])):
                self.findings[row].append(finding)


class Decisions(NamedTuple):
    """The decisions on a batch.

    A risk's log-odds is the score's plus `account_terms` and `terms`.
    """

    risks: Floats  # NaN where there is no score
    flagged: Booleans
    decided: Booleans  # false where there is neither a score nor a rule
    rulings: dict[int, str]  # actions that hold whatever the review threshold
    account_terms: Floats | None
    terms: dict[int, list[dict[str, Any]]]
    reasons: dict[int, str]  # wherever the store had a say

    def take(self, rows: Integers) -> Decisions:
        """Give the decisions on some rows, numbered anew."""

        def among(by_row: Mapping[int, Any]) -> dict[int, Any]:
            return {new: by_row[row] for new, row in enumerate(rows.tolist()) if row in by_row}

        return Decisions._make(
            among(own) if isinstance(own, dict) else None if own is None else own[rows]
            for own in self
        )

    def actions(self) -> pa.Array:
        codes = self.flagged.astype(np.int8)
        codes[[row for row, ruling in self.rulings.items() if ruling == "block"]] = 2
        return pa.array(["pass", "review", "block"]).take(pa.array(codes, mask=~self.decided))


def decide(
    model: Model,
    scores: Floats,
    known: Knowledge,
    own_reason: Callable[[int], str | None],
    doubts: Mapping[int, str] = {},
) -> Decisions:
    """Work out each row's risk, action and reasons.

    `own_reason` says in words what the model held against a row. `doubts` says, by row, why a score
    is not to be trusted. Such a row goes to review, unless a rule, a ban or a verdict decides it.
    """
    decision, scored = model.decision, ~np.isnan(scores)
    added, borrowed = np.zeros((2, len(scores)))  # log-odds; the second may not block
    findings, account_terms = dict(known.findings), None
    if past := known.past:
        weights = model.training.get("account_weights") or DEFAULT_WEIGHTS
        features = past.features(decision.base_rate or decision.fraud_share)
        account_terms = (features * weights).astype(np.float32)  # as they are stored
        added += account_terms.sum(axis=1, dtype=float)
        borrowed += account_terms[:, TERMS.index("ties")]
        for row in np.flatnonzero(past.standing > 0).tolist():
            findings[row] = [BANNED, *(own for own in findings.get(row, ()) if own.weight > 0)]
    odds, terms, rulings = log_odds(scores) if past or findings else scores, {}, {}
    for row, found in findings.items():
        if scored[row]:
            terms[row] = _terms(found, odds[row] + added[row], decision.threshold)
            for finding, term in zip(found, terms[row], strict=True):
                added[row] += term["contribution"]
                borrowed[row] += term["contribution"] * (not finding.is_own)
        if found[0].weight < 0:
            rulings[row] = "pass"
        elif found[0].bound and not scored[row]:  # such as a picture with a fraud's phone number
            rulings[row] = "review"

    def risks_with(more: Floats) -> Floats:
        moved, risks = (more != 0) & scored, scores.copy()
        risks[moved] = probability(odds[moved] + more[moved])
        return risks

    risks = risks_with(added)
    if (block := decision.block_threshold) is not None:
        for row in np.flatnonzero(risks_with(added - borrowed) > block).tolist():
            rulings.setdefault(row, "block")
    # Anyone can write the phrase that a rule allows, so that lifts no verdict.
    judged = {row for row, found in findings.items() if found[0].kind in ("banned", "confirmed")}
    doubted = {row for row in doubts.keys() - judged if rulings.get(row) != "pass"}
    rulings |= dict.fromkeys(doubted, "review")
    ruled = {
        row: hits
        for row, hits in known.hits.items()
        if hits[0].action != "allow" or row not in judged
    }
    for row, hits in ruled.items():
        # A rule that asks for a review neither lifts a block nor reopens what a reviewer cleared.
        if hits[0].action != "review" or row not in rulings:
            rulings[row] = _RULINGS[hits[0].action]
    flagged, decided = risks > decision.threshold, scored.copy()
    flagged[list(rulings)] = [ruling != "pass" for ruling in rulings.values()]
    decided[list(rulings)] = True

    by_score, reasons = scores > decision.threshold, {}
    moved = np.flatnonzero((added != 0) & (flagged | by_score)).tolist()
    for row in {*moved, *findings, *ruled, *doubted}:
        hits = ruled.get(row, ())
        said = [_said(hit) for hit in hits if hit.action == hits[0].action]
        said += [finding.detail for finding in findings.get(row, ())]
        if row in doubted and rulings[row] == "review":
            said.append(doubts[row])
        if past and account_terms is not None:
            said += account_reasons(past.take(row), account_terms[row], bool(flagged[row]))
        if flagged[row] and scored[row] and (by_score[row] and row not in doubts or not said):
            said += filter(None, [own_reason(row)])
        if said:
            reasons[row] = " ".join(said)
    return Decisions(risks, flagged, decided, rulings, account_terms, terms, reasons)


def with_decisions(output: pa.RecordBatch, decisions: Decisions, usual: pa.Array) -> pa.RecordBatch:
    """Add the decisions to a batch's output. `usual` are the reasons where the store had no say."""
    if decisions.reasons:
        told = by_row(decisions.reasons, len(usual))
        usual = pc.coalesce(told, usual)
    columns = dict(zip(output.column_names, output.columns, strict=True)) | {
        "flagged": pa.array(decisions.flagged, mask=~decisions.decided),
        "risk": pa.array(decisions.risks, from_pandas=True),
        "action": decisions.actions(),
        "reasons": usual,
    }
    return pa.record_batch(columns)


def by_row(texts: Mapping[int, str], count: int) -> pa.Array:
    """Spread the texts of some rows over a column that is otherwise null."""
    places = np.full(count, -1)
    places[list(texts)] = np.arange(len(texts))
    return pa.array(list(texts.values()), pa.string()).take(pa.array(places, mask=places < 0))


def _terms(findings: Sequence[Finding], odds: float, threshold: float) -> list[dict[str, Any]]:
    """Turn findings into log-odds, each enlarged if need be to take the risk to its bound."""
    terms = []
    edge = float(log_odds(np.clip(threshold, 1e-9, 1 - 1e-9)))
    for kind, detail, weight, bound, _, other, _ in findings:
        if bound is not None and weight > 0:
            weight = max(weight, max(float(log_odds(bound)), edge + _PAST_THRESHOLD) - odds)
        elif bound is not None:
            weight = min(weight, min(float(log_odds(bound)), edge - _PAST_THRESHOLD) - odds)
        terms.append({"kind": kind, "contribution": float(weight), "detail": detail, **other})
        odds += weight
    return terms


def _said(hit: Hit) -> str:
    return f"Rule {hit.rule!r}: {hit.detail.rstrip('.')}."
