"""Group events into campaigns, by copied wording and by shared contact details."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import DisjointSet

from fraudlang.arrays import Booleans, Integers
from fraudlang.evaluation.splits import linked_groups
from fraudlang.linking.contacts import find_contacts
from fraudlang.linking.wording import Wording, has_wording
from fraudlang.text.dependencies import dependency_batches
from fraudlang.text.near_duplicates import LEAST_SHARED, SKETCH_LENGTH, sketch
from fraudlang.text.parsing.parse import Parse

_NEIGHBOURS = 3  # so groups of up to four are tied in full
# A contact is everyone's when this many differently worded texts have it: never below the first
# number, always above the last, and between them above that share of all wordings.
_COMMON = {"site": (10, 0.02, 25), "link": (10, 0.1, 200)}
_COMMON_OTHERWISE = (10, 0.2, 5_000)
_LOOSE = ("link ", "site ")  # strangers quote these too
_SIZEABLE = 10  # wordings
_NEARLY_ALL, _FEWEST_OF_ALL = 0.8, 5


class Marks(NamedTuple):
    """All that a campaign is found by."""

    sketch: bytes | None
    contacts: list[str]


class Tie(NamedTuple):
    this: int
    that: int
    kind: str
    detail: str


class Campaigns(NamedTuple):
    groups: Integers  # a number for every event, also for those that stand alone
    wordings: Integers  # the same, by wording alone
    shared_contacts: dict[int, list[str]]  # by event
    ties: list[Tie]
    common: dict[str, int]  # contacts that were left out, and how many events have each


def marks_of(parses: Sequence[Parse]) -> list[Marks]:
    if not parses:
        return []
    sketches = sketch(dependency_batches(parses)).astype("<u2")
    return [
        Marks(row.tobytes() if is_worded else None, find_contacts(parse.text))
        for parse, row, is_worded in zip(parses, sketches, has_wording(parses), strict=True)
    ]


def find_campaigns(
    marks: Sequence[Marks],
    fraud: Booleans,
    ignore: Collection[str] = (),
    keep: Collection[str] = (),
) -> Campaigns:
    """`ignore` and `keep` are contacts that never tie events, and that do however common."""
    ties = list(_wording_ties(marks, fraud))
    wordings = _groups(len(marks), ties)
    holders = defaultdict(list)
    for row, (_, contacts) in enumerate(marks):
        for contact in contacts:
            holders[contact].append(row)
    shared, common = defaultdict(list), {}
    total, paired = int(wordings.max(initial=-1)) + 1, set()
    joined = DisjointSet(range(total))  # wordings, as contacts bring them together
    repeated = [c for c, rows in holders.items() if len(rows) > 1 and c not in ignore]
    # Firm contacts first, then pages, then sites, which add nothing to a pair that shares a page.
    for contact in sorted(repeated, key=lambda contact: (contact.startswith(_LOOSE), contact)):
        rows = holders[contact]
        own = set(wordings[rows].tolist())
        if contact not in keep and (
            _is_common(contact, len(own), total)
            or contact.startswith(_LOOSE)
            and _welds(own, joined)
        ):
            common[contact] = len(rows)
            continue
        for row in rows:
            shared[row].append(contact)
            joined.merge(int(wordings[rows[0]]), int(wordings[row]))
        for pair in _few_pairs(rows, fraud):
            if not (contact.startswith("site ") and pair in paired):
                ties.append(Tie(*pair, "contact", contact))
            if contact.startswith("link "):
                paired.add(pair)
    return Campaigns(_groups(len(marks), ties), wordings, dict(shared), ties, common)


def _welds(wordings: set[int], joined: DisjointSet) -> bool:
    """Whether a link would chain sizeable campaigns, as news sites and webmail footers do."""
    sizes = sorted(map(joined.subset_size, {joined[wording] for wording in wordings}))
    return len(sizes) > 1 and sizes[-2] > 1 and sum(sizes) > max(_SIZEABLE, 2 * len(wordings))


def _is_common(contact: str, wordings: int, total: int) -> bool:
    fewest, share, most = _COMMON.get(contact.partition(" ")[0], _COMMON_OTHERWISE)
    if wordings >= max(_FEWEST_OF_ALL, _NEARLY_ALL * total):
        return True
    return wordings > min(max(fewest, share * total), most)


def _wording_ties(marks: Sequence[Marks], fraud: Booleans) -> Iterator[Tie]:
    from scipy.sparse.csgraph import minimum_spanning_tree

    rows = np.array([row for row, own in enumerate(marks) if own.sketch], int)
    if len(rows) < 2:
        return
    packed = b"".join(own.sketch or b"" for own in marks)
    wording = Wording(np.frombuffer(packed, "<u2").reshape(-1, SKETCH_LENGTH))
    these, those = wording.copies()
    distances = 2 - wording.shared(wording.sketches[these], wording.sketches[those])
    ends = (these.astype(np.int32), those.astype(np.int32))
    forest = minimum_spanning_tree(sparse.csr_array((distances, ends), (len(rows),) * 2)).tocoo()
    pairs = set(zip(*np.sort([forest.row, forest.col], axis=0).tolist(), strict=True))
    members, is_fraud = defaultdict(list), fraud[rows]
    for row, group in enumerate(linked_groups(len(rows), these, those).tolist()):
        members[group].append(row)
    for group in members.values():
        pairs.update(_few_pairs(group, is_fraud))
    these, those = np.array(sorted(pairs), int).reshape(-1, 2).T
    shares = wording.shared(wording.sketches[these], wording.sketches[those])
    for this, that, share in zip(
        *(a.tolist() for a in (rows[these], rows[those], shares)), strict=True
    ):
        if share >= LEAST_SHARED:
            yield Tie(this, that, "wording", f"about {share:.0%} of the wording")


def _few_pairs(rows: list[int], fraud: Booleans) -> list[tuple[int, int]]:
    """Each row with its next few and with a confirmed fraud: linear, where all pairs are not."""
    if len(rows) < 2:
        return []
    pairs = {p for step in range(1, _NEIGHBOURS + 1) for p in zip(rows, rows[step:], strict=False)}
    if (confirmed := next((row for row in rows if fraud[row]), None)) is not None:
        pairs |= {(min(row, confirmed), max(row, confirmed)) for row in rows if row != confirmed}
    return sorted(pairs)


def _groups(count: int, ties: list[Tie]) -> Integers:
    these, those = np.array([tie[:2] for tie in ties], int).reshape(-1, 2).T
    return linked_groups(count, these, those)
