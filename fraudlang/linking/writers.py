"""Learn how the known writers write, and find the likeliest of them for an account's texts.

Texts are cleaned and not empty, as `Parse.text` is.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from fraudlang.arrays import Floats, Integers
from fraudlang.batches import on_all_cores
from fraudlang.errors import FraudlangError
from fraudlang.evaluation.splits import linked_groups
from fraudlang.language.dependencies import Dependencies, dependency_batches
from fraudlang.language.near_duplicates import LEAST_SHARED, Sketches, sketch
from fraudlang.language.parsing.parse import Parse
from fraudlang.language.parsing.parser import Parser
from fraudlang.linking.habits import Habit
from fraudlang.linking.profiles import Profiles, Vocabulary
from fraudlang.linking.ratios import COPIED, TOO_FEW, Scale
from fraudlang.linking.ridge import Ridge
from fraudlang.linking.shared_habits import HabitFinder
from fraudlang.linking.subjects import Subjects, count_pieces
from fraudlang.linking.traits import find_traits
from fraudlang.linking.trials import clues_of, run_trials
from fraudlang.linking.wording import Wording, has_wording
from fraudlang.progress import log

FALSE_LINKS = 0.02
MOST_TEXTS = 6_000  # the work grows with the square of their number
MOST_WRITERS = 3_000
_MOST_TRAITS = 1_500_000
_MOST_WEIGHTS = 100_000_000


class Candidate(NamedTuple):
    author: str
    ratio: float | None  # for this one writer against a stranger, before any prior
    known_row: int  # the text of theirs that has the most wording in common


class Attribution(NamedTuple):
    verdict: str
    best: Candidate
    runner_up: Candidate | None
    habits: list[Habit]


def check_settings(authors: Sequence[str], false_links: float) -> None:
    if not 0 < false_links < 1:
        raise FraudlangError("--false-links takes a share between 0 and 1, such as 0.02.")
    if not authors:
        raise FraudlangError("No known row has both a text and an author. Check --author.")
    if (count := len(set(authors))) > MOST_WRITERS:
        raise FraudlangError(
            f"There are {count:,} known writers, and link can weigh {MOST_WRITERS:,} at a time. "
            "Check that --author names the writer, or split the known file."
        )


class KnownWriters:
    """Everything is learnt from the known texts: a new text never affects another's result."""

    def __init__(
        self,
        known: Sequence[tuple[str, str]],
        background: Sequence[str] = (),
        *,
        topic_masked: bool = False,
        false_links: float = FALSE_LINKS,
        seed: int = 0,
    ) -> None:
        """Learn from (writer, text) pairs, whose positions are the results' `known_row`.

        `background` is texts by other people, which show what is ordinary.
        """
        self._given, self._background = list(known), background
        self._false_links, self._seed = false_links, seed
        authors, parses = [writer for writer, _ in known], _parse([text for _, text in known])
        check_settings(authors, false_links)
        self.topic_masked = topic_masked
        self.authors = sorted(set(authors))
        self._rows = _usable_rows(parses, authors)
        self._parses = [parses[row] for row in self._rows]
        numbers = {author: number for number, author in enumerate(self.authors)}
        writers = np.array([numbers[authors[row]] for row in self._rows])
        self._starts = writers.searchsorted(np.arange(len(self.authors) + 1))

        def read(batch: Dependencies) -> tuple:
            return find_traits(batch, topic_masked), count_pieces(batch), sketch([batch])

        batches = on_all_cores(read, dependency_batches(self._parses))
        traits, pieces, sketches = zip(*batches, strict=True)
        most = min(_MOST_TRAITS, _MOST_WEIGHTS // len(self.authors))
        vocabulary = Vocabulary.of(traits, len(writers), most)
        sized = zip(traits, map(len, sketches), strict=True)
        parts = on_all_cores(lambda batch: Profiles.of(*batch, vocabulary, new=False), sized)
        self._known = Profiles.stacked(list(parts))
        del traits
        lengths = np.array([len(parse.words) for parse in self._parses])
        self._subjects = Subjects(pieces)
        subjects = self._subject_vectors(sparse.vstack(pieces, format="csr"), lengths)
        self._wording = Wording(np.concatenate(sketches))
        ridge = Ridge(self._known.values(), subjects[:, -1], writers)
        copies = linked_groups(len(writers), *self._wording.copies())
        trials = run_trials(self._known, subjects, ridge, copies.astype(np.int64), seed)
        with threadpool_limits(1):  # on many small sums, threads only wait for each other
            self.scale = Scale.fit(trials, lengths, false_links)
        self._weights = ridge.weights(np.arange(len(writers)))
        self._finder = HabitFinder(
            self._known, ridge, self._weights, self._subjects, self._parses, self._rows
        )

    def extended(self, more: Sequence[tuple[str, str]]) -> KnownWriters:
        """Give a copy that knows these (writer, text) pairs too, in the rows after the others."""
        return KnownWriters(
            [*self._given, *more],
            self._background,
            topic_masked=self.topic_masked,
            false_links=self._false_links,
            seed=self._seed,
        )

    def compare(
        self, accounts: Sequence[Sequence[str]], names: Sequence[str] = (), *, habits: bool = False
    ) -> list[Attribution]:
        """Find the likeliest writers of each account, which is one text or more. Thread-safe.

        With the accounts' `names`, one that is itself a known writer is set against the others.
        """
        parses = _parse(["\n".join(dict.fromkeys(texts)) for texts in accounts])
        left = iter(names)
        found = [
            one
            for batch in dependency_batches(parses)
            for one in self._attribute(batch, [next(left, None) for _ in batch.parses])
        ]
        return found if habits else [one._replace(habits=[]) for one in found]

    def _attribute(self, batch: Dependencies, names: list[str | None]) -> list[Attribution]:
        traits = find_traits(batch, self.topic_masked)
        profiles = Profiles.of(traits, len(batch.parses), self._known.vocabulary, new=True)
        values, lengths = profiles.values(), batch.event_lengths
        by_subject = (
            self._subject_vectors(count_pieces(batch), lengths)[:, -1] @ self._weights.subjects
        )
        scores = values @ self._weights.traits + by_subject
        for row, name in enumerate(names):
            if name in self.authors:
                scores[row, self.authors.index(name)] = scores[row].min() - 1
        leaders = np.argsort(-scores, axis=1, kind="stable")[:, :2]
        ratios: Floats = np.full(leaders.shape, np.nan)
        verdicts = [TOO_FEW] * len(scores)
        if self.scale:
            clues = np.take_along_axis(clues_of(scores), leaders[..., None], axis=1)
            strengths = self.scale.strengths(clues, lengths)
            ratios = self.scale.ratios(strengths, lengths)
            verdicts = self.scale.verdicts(strengths[:, 0], ratios[:, 0], lengths)
        sketches, may_copy = sketch([batch]), list(map(has_wording, batch.parses))
        attributions = []
        for row, parse in enumerate(batch.parses):
            nearest = [self._nearest(sketches[row], writer) for writer in leaders[row]]
            # Anyone can paste a text, so a copy says nothing of style.
            copied = may_copy[row] and nearest[0][1] >= LEAST_SHARED
            best, *others = (
                Candidate(self.authors[writer], None if copied else _rounded(ratio), known_row)
                for writer, ratio, (known_row, _) in zip(
                    leaders[row], ratios[row], nearest, strict=True
                )
            )
            writer = leaders[row, 0]
            habits = self._finder.shared(
                profiles, values, row, parse, writer, by_subject[row, writer]
            )
            verdict = COPIED if copied else verdicts[row]
            attributions.append(Attribution(verdict, best, others[0] if others else None, habits))
        return attributions

    def _subject_vectors(self, pieces: sparse.csr_array, lengths: Integers) -> Floats:
        return self._subjects.vectors(pieces, lengths) * (not self.topic_masked)

    def _nearest(self, new: Sketches, writer: int) -> tuple[int, float]:
        start, end = self._starts[writer : writer + 2]
        shared = self._wording.shared(new, self._wording.sketches[start:end])
        return self._rows[start + shared.argmax()], float(shared.max())


def _parse(texts: Sequence[str]) -> list[Parse]:
    return Parser().parse(texts) if texts else []


def _usable_rows(parses: Sequence[Parse], authors: Sequence[str]) -> list[int]:
    """Each writer's distinct texts, in an order that does not depend on the file's."""
    latest = {(authors[row], parse.text): row for row, parse in enumerate(parses)}
    rows = list(latest.values())
    if len(rows) > MOST_TEXTS:
        later: dict[str, int] = {}
        ages = {}
        for row in sorted(rows, reverse=True):
            ages[row] = later[authors[row]] = later.get(authors[row], 0) + 1
        rows = sorted(rows, key=ages.__getitem__)[:MOST_TEXTS]
        log.warning(
            f"Warning: of {len(latest):,} known texts, {MOST_TEXTS:,} are used: "
            f"up to the last {ages[rows[-1]]:,} of each writer."
        )
    return sorted(rows, key=lambda row: (authors[row], parses[row].text))


def _rounded(ratio: float) -> float | None:
    """The trials support no more than two digits."""
    return None if np.isnan(ratio) else float(f"{ratio:.2g}")
