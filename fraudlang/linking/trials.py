"""Rehearse linking on the known texts: each writer plays a stranger, and each text a new one."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fraudlang import sparse
from fraudlang.arrays import Booleans, Floats, Integers
from fraudlang.batches import on_all_cores
from fraudlang.evaluation.splits import linked_groups
from fraudlang.language.dependencies import Dependencies
from fraudlang.language.parsing.parse import Parse
from fraudlang.linking.panel import Panel, Rows
from fraudlang.linking.panels import mean_scores
from fraudlang.linking.pooling import Size, pooled
from fraudlang.linking.profiles import Profiles, first_words, read_texts
from fraudlang.linking.wording import has_wording

# Beside the known texts' median length: the shortest text that is used, and where it is cut.
_LENGTHS = ((0, 1 / 64), (1 / 64, 1 / 16), (1 / 16, 1 / 4), (1 / 4, None), (1.3, None), (4, None))
_FEWEST_WORDS = 3
_ACCOUNT_TEXTS = (1, 2, 4, 8)
_FEWEST_WRITERS = 3  # one to play the stranger, and two to choose between
_AMPLE_WRITERS = 10  # with fewer, the background's texts play strangers too
_FEWEST_STRANGERS, _AMPLE_STRANGERS = 10, 60
_FEWEST_TEXTS, _MOST_SCORES = 800, 10_000_000
_LEADERS, _OTHERS = 4, 8  # of the writers whom a stranger is set against
_NEAREST_SHARE, _MOST_NEAREST = 1 / 3, 20
_SAME_HAND = 1.25
_USUAL_SPREAD, _LEAST_SPREAD = 0.02, 0.005  # of the scores for writers who did not write a text


class Trials(NamedTuple):
    """Made-up accounts of about one size."""

    size: Size
    hands: Integers  # who wrote each stranger's account
    clues: Floats  # strangers x candidates x clues: the leaders in order, then random others
    stands_for: Floats  # how many writers each candidate represents
    own_clues: Floats  # known writers' accounts x clues, for the true writer


def clues_of(scores: Floats, writers: Integers) -> Floats:
    """Give rows x `writers` x clues: a score, its lead over the rest, and how far it stands out."""
    second, best = np.split(np.partition(np.pad(scores, [(0, 0), (0, 1)]), -2)[:, -2:], 2, axis=1)
    squares = np.einsum("rw,rw->r", scores, scores)[:, None] - best**2
    spread = np.sqrt(squares.clip(0) / scores.shape[1] + _LEAST_SPREAD**2)
    chosen = np.take_along_axis(scores, writers, axis=1)
    lead = chosen - np.where(chosen == best, second, best)
    return np.stack([chosen, lead, chosen * _USUAL_SPREAD / spread], axis=-1)


def run_trials(panels: Sequence[Panel], seed: int) -> Iterator[Trials]:
    """Yield trials for each size of account that the first panel has enough texts for."""
    stage = _Stage(panels, random := np.random.default_rng(seed))
    if stage.is_stranger.sum() < _FEWEST_STRANGERS:
        return
    whole = stage.scores(stage.parses)
    is_stranger = stage.is_stranger & ~stage.has_other_name(whole[0])
    enough = max(_FEWEST_STRANGERS, min(_AMPLE_STRANGERS, 0.8 * is_stranger.sum()))
    lengths = np.array([len(parse.words) for parse in stage.parses])
    median = np.median(lengths)
    bands = []
    for shortest, longest in _LENGTHS:
        used, cut = lengths > shortest * median, int(longest * median) if longest else lengths.max()
        if (used & is_stranger).sum() >= enough and cut >= _FEWEST_WORDS:
            bands.append((used, int(cut)))

    def scores_at(cut: int) -> tuple[Floats, Floats]:
        if cut >= lengths.max():
            return whole
        return stage.scores([first_words(parse, cut) for parse in stage.parses])

    scored = on_all_cores(scores_at, [cut for _, cut in bands])
    for (used, cut), (away, at_home) in zip(bands, scored, strict=True):
        for count in _ACCOUNT_TEXTS:
            firsts, members = stage.accounts(used, count)
            strangers, at_home_rows = is_stranger[firsts], stage.has_home[firsts]
            if strangers.sum() < enough:
                break
            shares, sizes = pooled(members, np.minimum(lengths, cut))
            hands = stage.hands[firsts]
            true_clues = clues_of(shares[at_home_rows] @ at_home, hands[at_home_rows, None])[:, 0]
            size = Size(float(np.exp(np.log(sizes.words).mean())), count)
            yield Trials(
                size, hands[strangers], *_sample(shares[strangers] @ away, random), true_clues
            )


class _Stage:
    """The texts that take part, which are the first panel's, and what to leave out for each."""

    def __init__(self, panels: Sequence[Panel], random: np.random.Generator) -> None:
        self._panels, panel = panels, panels[0]
        writers = 1 + max(int(other.writers[-1]) for other in panels)
        copies = linked_groups(len(panel.hands), *panel.wording.copies())
        # A writer's copies count once, and whole writers are drawn.
        rows = np.unique(np.column_stack([panel.hands, copies]), axis=0, return_index=True)[1]
        rows = rows[(panel.hands[rows] >= 0) | (writers < _AMPLE_WRITERS)]
        hands = np.unique(panel.hands[rows], return_inverse=True)[1]
        drawn = np.argsort(random.permutation(hands.max() + 1)[hands], kind="stable")
        rows = np.sort(rows[drawn[: max(_FEWEST_TEXTS, _MOST_SCORES // writers)]])
        self.hands = panel.hands[rows]
        self.parses = read_texts([panel.entries[int(row)].text for row in rows], panel.topic_masked)
        self._likeness = panel.own_likeness()[rows]

        self._away, self._at_home, self._copies, self._kin = [], [], [], []
        self.is_stranger, self.has_home = np.zeros((2, len(rows)), bool)
        for line, (row, hand) in enumerate(zip(rows, self.hands, strict=True)):
            kin = np.flatnonzero(self.hands == hand)
            self._kin.append(kin[np.argsort(-self._likeness[line, rows[kin]], kind="stable")])
            # Nobody knows who wrote the background, so its nearest texts may be one writer's.
            written_by = np.flatnonzero(panel.hands == hand if hand >= 0 else panel.hands < 0)
            # A new text is seldom on a subject that its writer is known for.
            nearest = np.argsort(-self._likeness[line, written_by], kind="stable")
            nearest = written_by[
                nearest[: min(_MOST_NEAREST, 1 + round(_NEAREST_SHARE * (len(written_by) - 1)))]
            ]
            alike = np.flatnonzero(copies == copies[row])
            self._copies.append(tuple(alike[panel.hands[alike] == hand].tolist()))
            held_out = np.union1d(nearest, self._copies[-1])
            self._away.append(tuple(written_by.tolist() if hand >= 0 else held_out.tolist()))
            self._at_home.append(tuple(held_out.tolist()))
            # A copy of another's text is reported as a copy, so it is no trial of style.
            others = panel.hands[alike]
            if not (has_wording(self.parses[line]) and ((others != hand) & (others >= 0)).any()):
                self.is_stranger[line] = hand < 0 or writers >= _FEWEST_WRITERS
                self.has_home[line] = hand >= 0 and len(held_out) < len(written_by)

    def scores(self, parses: list[Parse]) -> tuple[Floats, Floats]:
        """Score each text without its writer, and without only its writer's nearest texts."""
        first, *others = self._panels
        is_whole = parses is self.parses
        if others or not is_whole:
            texts = Profiles.of(Dependencies(parses), first.topic_masked)
        likeness = self._likeness if is_whole else first.likeness(first.read(texts, new=False))
        away, at_home = ([first.scores(likeness, rows)] for rows in (self._away, self._at_home))
        nothing: list[Rows] = [()] * len(parses)
        compared = on_all_cores(lambda panel: panel.likeness(panel.read(texts)), others)
        for panel, likeness in zip(others, compared, strict=True):
            away.append(panel.scores(likeness, [panel.rows_of(int(hand)) for hand in self.hands]))
            at_home.append(panel.scores(likeness, nothing))
        return mean_scores(self._panels, away), mean_scores(self._panels, at_home)

    def has_other_name(self, away: Floats) -> Booleans:
        """Find writers whose texts fit another better than their own: they are no strangers.

        One fraudster often has several of the known accounts, which would put the bar out of reach.
        """
        found = np.zeros(len(self.hands), bool)
        if len(lines := np.flatnonzero(self.has_home)):
            panel, at_home = self._panels[0], np.zeros(len(self.hands))
            scores = panel.scores(self._likeness, self._copies)
            at_home[lines] = scores[lines, panel.writers.searchsorted(self.hands[lines])]
            for hand in np.unique(self.hands[lines]):
                texts = self.has_home & (self.hands == hand)
                usual = max(np.median(at_home[lines]), at_home[texts].mean())
                found[self.hands == hand] = away[texts].mean(axis=0).max() > _SAME_HAND * usual
        return found

    def accounts(self, used: Booleans, count: int) -> tuple[Integers, sparse.csr_array]:
        """Make an account of each text and its writer's nearest others: a real one's are alike."""
        usable = {line: kin[used[kin]][:count] for line, kin in enumerate(self._kin) if used[line]}
        firsts = np.array([line for line, kin in usable.items() if len(kin) == count], int)
        members = np.array([usable[line] for line in firsts], int).ravel()
        entries = (np.ones(len(members)), members, np.arange(len(firsts) + 1) * count)
        return firsts, sparse.csr_array(entries, (len(firsts), len(used)))


def _sample(scores: Floats, random: np.random.Generator) -> tuple[Floats, Floats]:
    """Keep the clues of the leading writers, and of a few others who stand for the rest."""
    leaders = min(scores.shape[1], _LEADERS)
    rest = scores.shape[1] - leaders
    others = leaders + random.choice(rest, min(rest, _OTHERS), replace=False)
    stands_for = np.append(np.ones(leaders), np.full(len(others), rest / max(1, len(others))))
    return clues_of(-np.sort(-scores), np.array([[*range(leaders), *others]])), stands_for
