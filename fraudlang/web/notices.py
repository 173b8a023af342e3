"""What a reader must know before trusting the queue, with the commands that mend it."""

import shlex
from collections.abc import Mapping
from typing import Any

from fraudlang.store.ranking import Counts, Ranking, Stale
from fraudlang.web.items import Json

_MOST_COMMANDS = 5


def notices(
    settings: Mapping[str, Any], folder: str, counts: Counts, ranking: Ranking, *, demo: bool
) -> list[Json]:
    kind, stale = settings["kind"], ranking.stale_sources()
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
        return _left_waiting(ranking.waiting_elsewhere(), kind)
    others = [own for own in stale if own.settings.get("kind") == kind]
    text = "This model has scored nothing yet. "
    text += "What is stored was scored by other models. " * bool(others)
    return [
        {"text": f"{text}Score a file, then make the report anew:", "commands": commands(others)}
    ]


def _left_waiting(by_source: Mapping[str, int], kind: str) -> list[Json]:
    if not by_source:
        return []
    listed = [f"{source!r} ({count:,})" for source, count in by_source.items()]
    text = (
        f"Not in this report: {sum(by_source.values()):,} more that another model or threshold "
        f"flagged, and that have no verdict. They are in {', '.join(listed[:_MOST_COMMANDS])}"
        f"{' and others' * (len(listed) > _MOST_COMMANDS)}. Score their files again, or list them:"
    )
    query = "review_queue" if kind == "text" else "row_queue"
    return [{"text": text, "commands": [f"fraudlang sql {query}"]}]


def _same_fit(stored: Mapping[str, Any], settings: Mapping[str, Any]) -> bool:
    return all(stored.get(key) == settings[key] for key in ("kind", "training", "validation")) and (
        stored.get("decision") != settings["decision"]
    )
