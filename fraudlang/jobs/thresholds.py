"""Change a model's thresholds, or preview what a change would do."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from fraudlang.evaluation.goals import Goal
from fraudlang.evaluation.thresholds import Decision
from fraudlang.models.model import Model
from fraudlang.models.versions import aim, with_goals
from fraudlang.store.connection import Store
from fraudlang.store.models import aim_relatives, apply_threshold
from fraudlang.store.ranking import latest_above

LATEST = 10_000  # scores that a live page reads, while somebody waits


def set_thresholds(
    store: Store, folder: str | Path, goal: Goal, block: Goal, base_rate: float | None
) -> Model:
    """Save the live version with new thresholds, and bring the queue into line with them."""
    model = aim(folder, goal, base_rate, block)
    with store.begin() as connection:
        if goal.given():
            aim_relatives(connection, model)
        apply_threshold(connection, model)
    return model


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
        {"threshold": value, "above": count, **({} if demo else _held_out(old, value))}
        for value, count in zip(thresholds, above, strict=True)
    ]
    return {"review": effects[:2], "block": effects[2:], "scores": scores, "said": new.describe()}


def _held_out(decision: Decision, threshold: float | None) -> dict[str, float | None]:
    if threshold is None:
        return {}
    return replace(decision, goal=Goal(threshold=threshold)).expectation()
