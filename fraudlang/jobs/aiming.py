"""Show what other thresholds would do, before they are set."""

from dataclasses import replace
from typing import Any

from fraudlang.evaluation.goals import Goal
from fraudlang.evaluation.thresholds import Decision
from fraudlang.jobs.reporting import LATEST
from fraudlang.models.model import Model
from fraudlang.models.versions import with_goals
from fraudlang.store.connection import Store
from fraudlang.store.ranking import latest_above


def preview_thresholds(
    store: Store, model: Model, goal: Goal, block: Goal, *, demo: bool
) -> dict[str, Any]:
    """Give both thresholds as they are and as they would be, on held-out rows and latest scores."""
    old, new = model.decision, with_goals(model, goal, None, block).decision
    thresholds = [old.threshold, new.threshold, old.block_threshold, new.block_threshold]
    with store.begin() as connection:
        scores, *above = latest_above(connection, model.version, thresholds, LATEST)
    effects = [
        # The demo's fictional listings say nothing of accuracy.
        {"threshold": own, "above": count, **({} if demo else _held_out(old, own))}
        for own, count in zip(thresholds, above, strict=True)
    ]
    return {"review": effects[:2], "block": effects[2:], "scores": scores, "said": new.describe()}


def _held_out(decision: Decision, threshold: float | None) -> dict[str, float | None]:
    if threshold is None:
        return {}
    return replace(decision, goal=Goal(threshold=threshold)).expectation()
