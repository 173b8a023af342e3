"""List what a reader must know before trusting the queue, with the commands that mend it."""

import shlex
from collections.abc import Mapping
from typing import Any

from fraudlang.store.ranking import Counts, Ranking
from fraudlang.web.items import Json

_MOST_SOURCES = 5


def notices(
    settings: Mapping[str, Any], folder: str, counts: Counts, ranking: Ranking, *, demo: bool
) -> list[Json]:
    kind, found = settings["kind"], []
    command = "fraudlang score" if kind == "text" else f"fraudlang {kind} score"
    score = "fraudlang demo" if demo else f"{command} FILE --model {shlex.quote(folder)}"
    if not (counts.scored or counts.unscored):
        text = "This model has scored nothing yet. Score a file, then make the report anew:"
        found.append({"text": text, "commands": [score]})
    if counts.by_other_versions:
        text = (
            f"Other versions of this model gave {counts.by_other_versions:,} of these scores, and "
            "flag them by their own thresholds. For the live version's, score them again:"
        )
        found.append({"text": text, "commands": [score]})
    if by_source := ranking.waiting_elsewhere():
        listed = [f"{source!r} ({count:,})" for source, count in by_source.items()]
        text = (
            f"Not in this report: {sum(by_source.values()):,} more that another model flagged, "
            f"and that have no verdict. They are in {', '.join(listed[:_MOST_SOURCES])}"
            f"{' and others' * (len(listed) > _MOST_SOURCES)}. To list them:"
        )
        found.append({"text": text, "commands": ["fraudlang sql queue"]})
    return found
