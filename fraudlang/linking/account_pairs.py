"""Compare accounts with each other, to find those that seem to be written by one hand."""

from collections.abc import Sequence
from typing import NamedTuple

from fraudlang.linking.habits import Habit
from fraudlang.linking.ratios import COPIED, LINKED
from fraudlang.linking.writers import FALSE_LINKS, KnownWriters


class Pair(NamedTuple):
    first: int  # positions among the accounts; `first` is the lower
    second: int
    verdict: str  # "linked" or "copied"
    ratio: float | None
    habits: list[Habit]  # `row` counts in the first's texts, and `known_row` in the second's


def alike_accounts(
    accounts: Sequence[Sequence[str]],
    background: Sequence[str] = (),
    *,
    false_links: float = FALSE_LINKS,
    habits: bool = False,
) -> list[Pair]:
    """Find the pairs of accounts that are linked by style, or of which one copies the other.

    About `false_links` of the accounts that have no fellow are linked all the same.
    """
    pairs = []
    for first, texts in enumerate(accounts[:-1]):
        places = [
            (second, row)
            for second, others in enumerate(accounts)
            for row in range(len(others))
            if second != first
        ]
        known = [(str(second), accounts[second][row]) for second, row in places]
        writers = KnownWriters(known, background, false_links=false_links)
        [found] = writers.compare([texts], habits=habits)
        if found.verdict in (LINKED, COPIED) and (second := int(found.best.author)) > first:
            shared = [own._replace(known_row=places[own.known_row][1]) for own in found.habits]
            pairs.append(Pair(first, second, found.verdict, found.best.ratio, shared))
    return pairs
