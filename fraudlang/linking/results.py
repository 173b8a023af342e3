"""Lay out what linking found, as rows of output and as notes."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from fraudlang.arrays import Booleans, Integers
from fraudlang.linking.campaigns import Campaigns
from fraudlang.linking.writers import Attribution, KnownWriters

WRITER_COLUMNS = {
    "id": str,
    "author": str,
    "verdict": str,
    "likelihood_ratio": float,
    "runner_up": str,
    "runner_up_ratio": float,
    "nearest_id": str,
    "habits": str,
}
CAMPAIGN_COLUMNS = {
    "id": str,
    "campaign": int,
    "verdict": str,
    "size": int,
    "confirmed_fraud": int,
    "same_wording": int,
    "shared_contacts": str,
}
_MOST_LISTED = 5


def writer_row(id: str, status: str, found: Attribution | None, known_ids: Sequence[str]) -> tuple:
    if found is None:
        return id, None, status, *[None] * 5
    verdict, best, second, habits = found
    evidence = " | ".join(
        f"{h.kind} ‹{h.habit}›: “{h.example}”, known “{h.known_example}”" for h in habits
    )
    runner_up = second[:2] if second else (None, None)
    return id, best.author, verdict, best.ratio, *runner_up, known_ids[best.known_row], evidence


def campaign_rows(
    events: Iterable[tuple[str, int | None, str]],
    campaigns: Campaigns,
    numbers: Integers,
    fraud: Booleans,
) -> Iterator[tuple]:
    """Yield a row of `CAMPAIGN_COLUMNS` for each event.

    `events` gives each one's id, its row in `campaigns` if it has text, and its status.
    """
    sizes, frauds = np.bincount(numbers), np.bincount(numbers, fraud)
    copies = np.bincount(campaigns.wordings)[campaigns.wordings] - 1
    for id, row, status in events:
        if row is None or not numbers[row]:
            yield id, None, status if row is None else "alone", *[None] * 4
            continue
        number = int(numbers[row])
        confirmed = int(frauds[number] - fraud[row])
        verdict = "in a campaign with confirmed fraud" if confirmed else "in a campaign"
        contacts = "; ".join(campaigns.shared_contacts.get(row, ()))
        yield id, number, verdict, int(sizes[number]), confirmed, int(copies[row]), contacts or None


def common_notes(campaigns: Campaigns) -> Iterator[str]:
    if common := sorted(campaigns.common.items(), key=lambda entry: -entry[1]):
        listed = ", ".join(f"{name} ({count:,} events)" for name, count in common[:_MOST_LISTED])
        more = f" and {len(common) - _MOST_LISTED:,} more" if len(common) > _MOST_LISTED else ""
        yield f"Too common to tie events: {listed}{more}. To use one, give it to --keep."


def trial_notes(writers: KnownWriters, false_links: float) -> Iterator[str]:
    scale = writers.scale
    if scale is None:
        yield (
            "Warning: nothing is linked, as it takes 3 known writers and 10 different texts to "
            "learn what a stranger looks like. Add known texts, by any writer."
        )
        return
    rate = max(false_links, 1 / (scale.strangers + 1))
    yield (
        f"{len(writers.authors):,} known writers. In {scale.strangers:,} trials on their texts, "
        f"the bar let through up to {rate:.1%} of strangers."
    )
    if scale.largest_ratio is None:
        yield "Warning: there are no likelihood ratios, as too few writers have several texts."
        return
    band = [band for band in scale.bands if band.size.texts == 1][-1]
    yield (
        f"On held-out subjects, in texts of about {band.size.words:.0f} words, the right writer "
        f"came first in {band.accuracy:.0%} and was linked in {band.survival:.0%}."
    )
