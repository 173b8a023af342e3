"""Weigh a link by style to a known writer.

People write alike by chance, or imitate. So a link sets no least risk and never blocks.
"""

import math
from typing import Any
from uuid import UUID

from fraudlang.decisions.risk import Finding

_UNMEASURED = 0.5  # log-odds, where the known texts give no ratios
_MOST = 4.0


def style_weight(ratio: float | None, writers: int) -> float:
    """Give the log-odds that a link adds.

    If a fraud is as likely to be by one of the known writers as by a new one, a given writer has
    1/`writers` of a newcomer's chance, and the link multiplies that by `ratio`.
    """
    return _UNMEASURED if ratio is None else min(math.log1p(ratio / writers), _MOST)


def style_finding(nearest: Any, ratio: float | None, writers: int, texts: int) -> Finding:
    """Describe and weigh a link. `nearest` is the known writer's most similar `StoredText`."""
    named = f"confirmed fraud {nearest.id[:60]!r}"
    if nearest.account:
        named = f"the account {nearest.account[:60]!r}"
    subject = "This text is" if texts == 1 else f"{texts} texts of the account are"
    known = ", which is known for fraud" * bool(nearest.account)
    detail = f"{subject} written like {named}{known}."
    if ratio is not None:
        detail += (
            f" Such a likeness is {ratio:,.{int(ratio < 10)}f} times likelier from that writer "
            f"than from a stranger, and {writers:,} writers were searched."
        )
    key = str(UUID(bytes=nearest.key))
    other = {"key": key, "source": nearest.source, "id": nearest.id, "named": named}
    return Finding("style", detail, style_weight(ratio, writers), None, False, other)
