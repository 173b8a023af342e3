"""Group events into campaigns, by copied wording and by shared contact details."""

from collections import defaultdict
from collections.abc import Collection
from itertools import chain, pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fraudlang import sparse
from fraudlang.arrays import Booleans, Integers, distinct
from fraudlang.evaluation.splits import linked_groups
from fraudlang.language.near_duplicates import LEAST_SHARED
from fraudlang.linking.marks import Marked
from fraudlang.linking.wording import Wording

if TYPE_CHECKING:
    from scipy.cluster.hierarchy import DisjointSet

_NEIGHBOURS = 3  # so groups of up to four are tied in full
# A contact is everyone's when this many differently worded texts have it: never below the first
# number, always above the last, and between them above that share of all wordings.
_COMMON = {"site": (10, 0.02, 25), "link": (10, 0.1, 200)}
_COMMON_OTHERWISE = (10, 0.2, 5_000)
_LOOSE = ("link ", "site ")  # strangers quote these too
_SIZEABLE = 10  # wordings
BY_WORDING = [("wording", f"about {share}% of the wording") for share in range(101)]
_NEARLY_ALL, _FEWEST_OF_ALL = 0.8, 5


class Ties(NamedTuple):
    these: Integers
    those: Integers
    reasons: Integers  # positions in `Campaigns.reasons`


class Campaigns(NamedTuple):
    groups: Integers  # a number for every event, also for those that stand alone
    wordings: Integers  # the same, by wording alone
    shared_contacts: dict[int, list[str]]  # by event
    ties: Ties
    reasons: list[tuple[str, str]]  # a kind of tie, and its detail
    common: dict[str, int]  # contacts that were left out, and how many events have each


def find_campaigns(
    marked: Marked, ignore: Collection[str] = (), keep: Collection[str] = ()
) -> Campaigns:
    """`ignore` and `keep` are contacts that never tie events, and that do however common."""
    count, by_wording = len(marked.fraud), _wording_ties(marked)
    wordings = linked_groups(count, by_wording.these, by_wording.those)
    holders, common = _telling_contacts(marked, wordings, ignore, keep)
    shared = defaultdict(list)
    for contact, rows in holders.items():
        for row in rows:
            shared[row].append(contact)
    by_contact = _contact_ties(holders, marked.fraud)
    ties = Ties._make(map(np.concatenate, zip(by_wording, by_contact, strict=True)))
    reasons = BY_WORDING + [("contact", contact) for contact in holders]
    groups = linked_groups(count, ties.these, ties.those)
    return Campaigns(groups, wordings, dict(shared), ties, reasons, common)


def _telling_contacts(
    marked: Marked, wordings: Integers, ignore: Collection[str], keep: Collection[str]
) -> tuple[dict[str, list[int]], dict[str, int]]:
    """The events that hold each contact that ties them, and the counts of those too common to."""
    from scipy.cluster.hierarchy import DisjointSet  # slow to import, and scoring needs none

    holders = defaultdict(list)
    for row in sorted(marked.contacts):
        for contact in marked.contacts[row]:
            holders[contact].append(row)
    telling, common = {}, {}
    total = int(wordings.max(initial=-1)) + 1
    repeated = [c for c, rows in holders.items() if len(rows) > 1 and c not in ignore]
    # Wordings, as contacts bring them together.
    joined = DisjointSet(wordings[[row for c in repeated for row in holders[c]]].tolist())
    # Firm contacts go first, so that a link is judged by the campaigns that they have made.
    for contact in sorted(repeated, key=lambda contact: (contact.startswith(_LOOSE), contact)):
        own = set(wordings[holders[contact]].tolist())
        if contact not in keep and (
            is_common(contact, len(own), total)
            or (contact.startswith(_LOOSE) and _welds(own, joined))
        ):
            common[contact] = len(holders[contact])
            continue
        telling[contact] = holders[contact]
        for pair in pairwise(own):
            joined.merge(*pair)
    return telling, common


def _welds(wordings: set[int], joined: DisjointSet) -> bool:
    """Whether a link would chain sizeable campaigns, as news sites and webmail footers do."""
    sizes = sorted(map(joined.subset_size, {joined[wording] for wording in wordings}))
    return len(sizes) > 1 and sizes[-2] > 1 and sum(sizes) > max(_SIZEABLE, 2 * len(wordings))


def is_common(contact: str, wordings: int, total: int) -> bool:
    fewest, share, most = _COMMON.get(contact.partition(" ")[0], _COMMON_OTHERWISE)
    if wordings >= max(_FEWEST_OF_ALL, _NEARLY_ALL * total):
        return True
    return wordings > min(max(fewest, share * total), most)


def _contact_ties(holders: dict[str, list[int]], fraud: Booleans) -> Ties:
    rows = np.fromiter(chain.from_iterable(holders.values()), np.int64)
    contacts = np.repeat(np.arange(len(holders)), np.fromiter(map(len, holders.values()), int))
    first, second = _few_pairs(contacts, fraud[rows])
    these, those, reasons = rows[first], rows[second], contacts[first]
    # A site adds nothing to a pair that shares a page.
    page, site = (np.array([c.startswith(kind) for c in holders], bool)[reasons] for kind in _LOOSE)
    pairs = these * len(fraud) + those
    needed = ~(site & np.isin(pairs, pairs[page]))
    return Ties(these[needed], those[needed], reasons[needed] + len(BY_WORDING))


def _wording_ties(marked: Marked) -> Ties:
    """The closest copies that hold each group together, and a few more of its pairs."""
    from scipy.sparse.csgraph import minimum_spanning_tree

    rows = np.flatnonzero(marked.worded)
    if (count := len(rows)) < 2:
        return Ties(*np.empty((3, 0), np.int64))
    wording = Wording(marked.sketches[rows])
    these, those = (side.astype(np.int32) for side in wording.copies())
    distances = sparse.csr_array((2 - wording.between(these, those), (these, those)), (count,) * 2)
    forest = minimum_spanning_tree(distances).tocoo()
    groups = linked_groups(count, forest.row, forest.col)
    members = np.argsort(groups, kind="stable")
    few = members[np.array(_few_pairs(groups[members], marked.fraud[rows[members]]))]
    lower, higher = np.sort(np.hstack([few, [forest.row, forest.col]]), axis=0)
    these, those = np.divmod(distinct(lower * count + higher), count)
    alike = (shares := wording.between(these, those)) >= LEAST_SHARED
    return Ties(rows[these[alike]], rows[those[alike]], np.rint(100 * shares[alike]).astype(int))


def _few_pairs(groups: Integers, fraud: Booleans) -> tuple[Integers, Integers]:
    """Each member with its next few and with a confirmed fraud: linear, where all pairs are not.

    `groups` is in order, and the pairs are of places in it.
    """
    places, count = np.arange(len(groups)), len(groups)
    pairs = [
        np.flatnonzero(groups[step:] == groups[:-step]) * (count + 1) + step
        for step in range(1, _NEIGHBOURS + 1)
    ]
    confirmed = np.full(groups.max(initial=0) + 1, count)
    np.minimum.at(confirmed, groups[fraud], places[fraud])
    tied = (confirmed[groups] < count) & (confirmed[groups] != places)
    lower, higher = np.sort([places[tied], confirmed[groups][tied]], axis=0)
    return np.divmod(distinct(np.concatenate([*pairs, lower * count + higher])), max(count, 1))
