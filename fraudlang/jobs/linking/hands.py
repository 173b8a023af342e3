"""Find the groups of stored accounts that seem to be written by one hand."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from fraudlang.errors import FraudlangError
from fraudlang.evaluation.splits import linked_groups
from fraudlang.jobs.limits import checked_limit
from fraudlang.linking.account_pairs import Pair, alike_accounts
from fraudlang.linking.ratios import LINKED
from fraudlang.progress import advance, log
from fraudlang.store.connection import Store
from fraudlang.store.known_texts import background_texts, latest_accounts, latest_texts
from fraudlang.store.style_matches import Match, hand_members, save_hands

COLUMNS = {
    "hand": int,
    "account": str,
    "size": int,
    "is_banned": bool,
    "closest": str,
    "likelihood_ratio": float,
    "habits": str,
}
_TEXTS_PER_ACCOUNT = 10


def hands(store: Store, *, false_links: float = 0.01, latest: int = 5000) -> list[dict[str, Any]]:
    """Compare the `latest` accounts to have posted, and list those that are in a group."""
    if not 0 < false_links < 1:
        raise FraudlangError("--false-links takes a share between 0 and 1, such as 0.01.")
    latest = checked_limit(latest, "--latest", least=2)
    with store.begin() as connection:
        names, total = latest_accounts(connection, latest)
        by_account = latest_texts(connection, names, _TEXTS_PER_ACCOUNT)
        background = [known.text for known in background_texts(connection, names)]
    if not total:
        raise FraudlangError("No stored text has an account. Score some with --account COL first.")
    if total > latest:
        log.warning(
            f"Warning: of {total:,} accounts, the latest {latest:,} are compared. See --latest."
        )
    advance("Comparing accounts")
    accounts = list(by_account.values())
    texts = [[known.text for known in account] for account in accounts]
    found = (
        alike_accounts(texts, background, false_links=false_links, habits=True) if texts[1:] else []
    )
    pairs = [pair for pair in found if pair.verdict == LINKED]  # copies make campaigns
    matches = []
    for pair, hand in zip(pairs, _group_numbers(pairs, len(accounts)), strict=True):
        first, others = accounts[pair.first], accounts[pair.second]
        this = first[-1].writer, first[-1].key, [text.hash for text in first]
        matches.append(
            Match(*this, others[-1], others, pair.ratio, len(accounts) - 1, pair.habits, hand=hand)
        )
    with store.begin() as connection:
        save_hands(connection, matches)
        rows = hand_members(connection)
    advance("")
    log.info(
        f"{len(rows):,} of {len(accounts):,} accounts are in a group. By chance alone, expect "
        f"{false_links * len(accounts):,.0f} or more. A group is a lead, and no proof of identity."
    )
    return [row | {"habits": " | ".join(map(_quoted, row["habits"]))} for row in rows]


def _group_numbers(pairs: Sequence[Pair], count: int) -> list[int]:
    """Number each pair's group, from the one with the most pairs and then the strongest."""
    if not pairs:
        return []
    firsts, seconds = np.array([pair[:2] for pair in pairs]).T
    groups = linked_groups(count, firsts, seconds)[firsts].tolist()
    strongest_first = np.argsort([-(pair.ratio or 0) for pair in pairs], kind="stable")
    ranked = Counter(groups[place] for place in strongest_first).most_common()
    numbers = {group: number for number, (group, _) in enumerate(ranked, 1)}
    return [numbers[group] for group in groups]


def _quoted(habit: dict[str, Any]) -> str:
    return "{kind} ‹{habit}›: “{example}”, there “{other_example}”".format_map(habit)
