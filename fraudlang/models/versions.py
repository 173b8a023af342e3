"""List and restore the versions in a model's folder, and change the live one's thresholds."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from fraudlang.errors import FraudlangError
from fraudlang.evaluation.goals import Goal
from fraudlang.models.folder import changing, read_settings, read_versions, version_of
from fraudlang.models.model import Model

_FIGURES = ("average_precision", "precision", "recall")
COLUMNS = {
    "version": str,
    "live": bool,
    "trained_at": str,
    **dict.fromkeys((*_FIGURES, "threshold"), float),
    "tested_rows": int,
    "note": str,
}


def versions(model: str | Path) -> list[dict[str, Any]]:
    """List the versions in the folder `model`, the oldest first, with their held-out figures."""
    live = read_settings(folder := Path(model).expanduser())["fingerprint"]
    return [
        {
            "version": version_of(settings),
            "live": settings["fingerprint"] == live,
            "trained_at": f"{settings['trained_at'][:19]}Z",
            **{name: (settings["validation"] or {}).get(name) for name in _FIGURES},
            "threshold": settings["decision"]["threshold"],
            "tested_rows": (settings["validation"] or {}).get("rows"),
            "note": settings["training"].get("held_back"),
        }
        for settings in read_versions(folder)
    ]


def rollback(model: str | Path, to: str | None = None) -> Model:
    """Make the version `to` live, or else the last one before the live one, and return it."""
    known = read_versions(folder := Path(model).expanduser())
    if to is None:
        live = read_settings(folder)["trained_at"]
        found = [v for v in known if v["trained_at"] < live and not v["training"].get("held_back")]
    else:
        found = [
            settings for settings in known if to in (version_of(settings), settings["fingerprint"])
        ]
    if not found:
        problem = "no earlier version" if to is None else f"no version {to!r}"
        listed = ", ".join(map(repr, map(version_of, known[-20:])))
        advice = f" Give --to with one of: {listed}." * (len(known) > 1)
        raise FraudlangError(f"{folder} has {problem}.{advice}")
    with changing(folder):
        return Model.load(folder, found[-1]).write(folder)


def aim(model: str | Path, goal: Goal, base_rate: float | None, block: Goal) -> Model:
    """Give the live version another goal. A base rate changes scores, and so makes a version."""
    read_settings(folder := Path(model).expanduser())  # or the lock would make the folder
    with changing(folder):
        aimed = with_goals(Model.load(folder), goal, base_rate, block)
        aimed.decision.warn_of_low_block()
        return aimed.write(folder)


def with_goals(model: Model, goal: Goal, base_rate: float | None, block: Goal) -> Model:
    """Give the model as `aim` would leave it, without saving anything."""
    decision = model.decision.aimed(goal, base_rate)
    if block.given():
        decision = replace(decision, block=None if block.threshold == 1 else block)
    if not goal.given() and base_rate is None:
        decision.__dict__["threshold"] = model.threshold  # as it was saved
    aimed = replace(model, decision=decision)
    return aimed if decision.shift == model.decision.shift else replace(aimed, trained_at=None)
