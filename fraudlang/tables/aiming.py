"""The threshold options of `train`, apart from its other options."""

from dataclasses import fields
from typing import Any

from fraudlang.evaluation.goals import Goal, check_base_rate


def take_goal(options: dict[str, Any]) -> tuple[Goal, float | None]:
    """Remove the goal and the base rate from `options`, and check them before any work is done."""
    check_base_rate(base_rate := options.pop("base_rate", None))
    return Goal(**{field.name: options.pop(field.name, None) for field in fields(Goal)}), base_rate
