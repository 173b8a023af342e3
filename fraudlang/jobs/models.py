"""What applies to a saved model of any kind."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from fraudlang.evaluation.goals import Goal
from fraudlang.models import folder as model_folder

_CLASSES = {"text": "TextModel", "enron": "EnronModel", "transactions": "TransactionModel"}


def load_model(folder: str | Path) -> Any:
    """A `TextModel`, an `EnronModel` or a `TransactionModel`, whichever the folder holds."""
    kind = model_folder.load_settings(Path(folder).expanduser()).get("kind")
    kind = kind if kind in _CLASSES else "text"
    return getattr(import_module(f"fraudlang.models.{kind}.model"), _CLASSES[kind]).load(folder)


def set_threshold(
    model: str | Path, *, base_rate: float | None = None, **goal: float | None
) -> Any:
    """Aim the threshold of the model in a folder anew, with no retraining, and return the model.

    The arguments are the options of `fraudlang threshold`. With none, nothing changes.
    """
    aim, loaded = Goal(**goal), load_model(model)
    if not aim.given() and base_rate is None:
        return loaded
    return replace(loaded, decision=loaded.decision.aimed(aim, base_rate)).save(model)
