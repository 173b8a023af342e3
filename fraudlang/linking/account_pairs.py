"""Compare accounts with each other, to find those that seem to be written by one hand."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from fraudlang.linking.fellows import find_fellows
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
    names = [f"{number:09}" for number in range(len(accounts))]  # which sort as the accounts do
    known = [(name, text) for name, texts in zip(names, accounts, strict=True) for text in texts]
    starts = [0, *accumulate(map(len, accounts))]
    writers = KnownWriters(known, background, false_links=false_links)
    scores, usable = writers.scores(accounts)
    fellows = find_fellows(scores, usable, false_links)
    asked = [row for row in range(len(accounts)) if row in fellows or not usable[row]]
    found = writers.compare([accounts[a] for a in asked], [names[a] for a in asked], habits=habits)
    pairs: dict[tuple[int, int], Pair] = {}
    for first, (verdict, best, _, shared) in zip(asked, found, strict=True):
        second = int(best.author)
        if verdict == COPIED or fellows.get(first) == second:
            verdict = COPIED if verdict == COPIED else LINKED
            shared = [
                habit._replace(known_row=habit.known_row - starts[second]) for habit in shared
            ]
            if first > second:
                first, second, shared = second, first, list(map(_turned, shared))
            pairs.setdefault((first, second), Pair(first, second, verdict, best.ratio, shared))
    return [pairs[key] for key in sorted(pairs)]


def _turned(habit: Habit) -> Habit:
    """Swap the two sides of a habit."""
    return habit._replace(
        example=habit.known_example,
        known_example=habit.example,
        row=habit.known_row,
        known_row=habit.row,
    )
