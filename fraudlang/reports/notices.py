"""What a reader must know before trusting the queue, with the commands that mend it."""

import shlex
from collections.abc import Mapping
from typing import Any

from fraudlang.reports.items import Json
from fraudlang.store.ranking import Counts, Stale

_MOST_COMMANDS = 5


def notices(
    settings: Mapping[str, Any], folder: str, counts: Counts, stale: list[Stale], *, demo: bool
) -> list[Json]:
    kind = settings["kind"]
    score = "fraudlang score" if kind == "text" else f"fraudlang {kind} score"

    def commands(sources: list[Stale]) -> list[str]:
        if demo:  # no other command fills its database
            return ["fraudlang demo"]
        if not sources:
            return [f"{score} FILE --model {shlex.quote(folder)}"]
        return [
            f"{score} {shlex.quote(own.path or 'FILE')} --model {shlex.quote(folder)}"
            + ("" if own.path else f" --source {shlex.quote(own.source)}")
            for own in sources[:_MOST_COMMANDS]
        ]

    if earlier := [own for own in stale if _same_fit(own.settings, settings)]:
        names = ", ".join(repr(own.source) for own in earlier[:_MOST_COMMANDS])
        more = f" and {len(earlier) - _MOST_COMMANDS:,} more" * (len(earlier) > _MOST_COMMANDS)
        text = (
            "The threshold was changed after scoring, which gave the model a new version. "
            f"This report leaves out {names}{more}, scored only under another threshold. "
            "Score again, then make the report anew:"
        )
        return [{"text": text, "commands": commands(earlier)}]
    if counts.scored or counts.unscored:
        return []
    others = [own for own in stale if own.settings.get("kind") == kind]
    text = "This model has scored nothing yet. "
    text += "What is stored was scored by other models. " * bool(others)
    return [
        {"text": f"{text}Score a file, then make the report anew:", "commands": commands(others)}
    ]


def _same_fit(stored: Mapping[str, Any], settings: Mapping[str, Any]) -> bool:
    return all(stored.get(key) == settings[key] for key in ("kind", "training", "validation")) and (
        stored.get("decision") != settings["decision"]
    )
