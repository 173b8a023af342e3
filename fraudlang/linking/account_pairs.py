"""Compare accounts with each other, to find those that seem to be written by one hand."""

from collections.abc import Sequence
from itertools import accumulate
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

    Each account is paired with its likeliest fellow only, so a group is what the pairs connect.
    About `false_links` of the accounts that have no fellow are linked all the same.
    """
    if len(accounts) < 2:
        return []
    known = [(str(number), text) for number, texts in enumerate(accounts) for text in texts]
    starts = [0, *accumulate(map(len, accounts))]
    writers = KnownWriters(known, background, false_links=false_links)
    found = writers.compare(accounts, list(map(str, range(len(accounts)))), habits=habits)
    pairs: dict[tuple[int, int], Pair] = {}
    for first, (verdict, best, _, shared) in enumerate(found):
        if verdict in (LINKED, COPIED):
            second = int(best.author)
            shared = [own._replace(known_row=own.known_row - starts[second]) for own in shared]
            if first > second:
                first, second, shared = second, first, list(map(_turned, shared))
            pairs.setdefault((first, second), Pair(first, second, verdict, best.ratio, shared))
    return [pairs[key] for key in sorted(pairs)]


def _turned(habit: Habit) -> Habit:
    return habit._replace(
        example=habit.known_example,
        known_example=habit.example,
        row=habit.known_row,
        known_row=habit.row,
    )
