"""Warn where the history behind a file has holes."""

import numpy as np

from fraudlang.models.tables.ledger import Ledger
from fraudlang.models.tables.windows import DAY
from fraudlang.progress import log

_QUIET_DAYS = 3  # a longer silence is more likely a missing file than a weekend


def gap_witnesses(known: Ledger, first: float, last: float, delay: float) -> Ledger:
    """Pick the few rows that `warn_of_gaps` needs: the latest of each kind."""
    kinds = (known.times < first) + 2 * (known.times < last - delay * DAY) + 4 * (known.labels >= 0)
    latest_first = np.argsort(-known.times)
    return known.take(latest_first[np.unique(kinds[latest_first], return_index=True)[1]])


def warn_of_gaps(known: Ledger, first: float, last: float, delay: float) -> None:
    if (before := known.times[known.times < first]).size == 0:
        log.warning("Nothing is known from before this file, so its first rows have no history.")
    elif (quiet := (first - before.max()) / DAY) > _QUIET_DAYS:
        log.warning(
            f"No rows are known for the {quiet:.0f} days before this file. If there were any, "
            "give them with --history FILE."
        )
    due = known.times < last - delay * DAY
    newest = known.times[due & (known.labels >= 0)].max(initial=-np.inf)
    if due.any() and known.times[due].max() - newest > _QUIET_DAYS * DAY:
        log.warning(
            f"Rows older than the label delay of {delay:g} days have no verdicts, so recent "
            "frauds go unseen. Give them, with their labels, as --history FILE."
        )
