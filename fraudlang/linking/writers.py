"""Learn how the known writers write, and find the likeliest of them for an account's texts.

Texts are cleaned and not empty, as `Parse.text` is.
"""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from functools import partial
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from fraudlang.arrays import Booleans, Floats
from fraudlang.batches import in_batches, on_all_cores
from fraudlang.errors import FraudlangError
from fraudlang.language.dependencies import Dependencies
from fraudlang.language.near_duplicates import sketch
from fraudlang.linking.comparison import Account, Comparison
from fraudlang.linking.habits import Habit
from fraudlang.linking.panel import Entry
from fraudlang.linking.panels import fit_panels, with_entries
from fraudlang.linking.pooling import MOST_TEXTS
from fraudlang.linking.profiles import Text, characters_of, read_texts
from fraudlang.linking.ratios import (
    COPIED,
    FEWEST_WORDS,
    LINKED,
    NONE_OF_THESE,
    TOO_FEW,
    TOO_SHORT,
    Scale,
)
from fraudlang.linking.shared_habits import shared_habits
from fraudlang.linking.trials import clues_of, run_trials
from fraudlang.linking.wording import has_wording

FALSE_LINKS = 0.02
_GROWTH = 1.05  # of the known texts, after which the trials are run again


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


class KnownWriters:
    """A model of the known writers' styles. One account never affects another's result."""

    def __init__(
        self,
        known: Sequence[tuple[str, Text]],
        background: Sequence[Text] = (),
        *,
        topic_masked: bool = False,
        false_links: float = FALSE_LINKS,
        seed: int = 0,
    ) -> None:
        """Learn from (writer, text) pairs, whose positions are the results' `known_row`.

        `background` is texts by other people, which show what is ordinary. A sample is used.
        """
        check_settings([author for author, _ in known], false_links)
        self.topic_masked, self._false_links, self._seed = topic_masked, false_links, seed
        self.authors: list[str] = []
        self._seen: set[tuple[str, str]] = set()
        self._rows = 0
        entries = self._enter(known)
        others = {characters_of(text): text for text in background}
        for _, text in self._seen:
            others.pop(text, None)
        self._background = [others[text] for text in sorted(others)]
        self._panels = fit_panels(entries, self._background, topic_masked, seed)
        self._calibrate()

    def extended(self, more: Sequence[tuple[str, Text]]) -> KnownWriters:
        """Give a copy that knows these (writer, text) pairs too, in the rows after the others."""
        grown = copy(self)
        grown._panels = with_entries(self._panels, grown._enter(more), self._background, self._seed)
        if len(grown._seen) > _GROWTH * self._texts_tried:
            grown._calibrate()
        return grown

    def compare(
        self,
        accounts: Sequence[Sequence[Text]],
        names: Sequence[str] = (),
        *,
        habits: bool = False,
    ) -> list[Attribution]:
        """Find the likeliest writers of each account, which is one text or more. Thread-safe.

        With the accounts' `names`, one that is itself a known writer is set against the others.
        """
        found = self._in_batches(partial(self._compare, habits=habits), accounts, names)
        return [one for batch in found for one in batch.values()]

    def links(
        self, accounts: Sequence[Sequence[Text]], names: Sequence[str] = ()
    ) -> list[Attribution | None]:
        """Like `compare` with habits, but quicker, as an account that is not linked gets None."""
        if not self.scale:
            return [None] * len(accounts)

        def in_batch(batch: list[Account]) -> list[Attribution | None]:
            found = self._compare(batch, habits=True, only_links=True)
            return list(map(found.get, range(len(batch))))

        return [one for batch in self._in_batches(in_batch, accounts, names) for one in batch]

    def ratios(self, accounts: Sequence[Sequence[Text]]) -> Floats:
        """Give every account's likelihood ratio for each of `authors`, or NaN if there is none."""
        found = np.full((len(accounts), len(self.authors)), np.nan)
        start, everyone = 0, np.arange(len(self.authors))[None]
        for batch in in_batches((Account(texts, None) for texts in accounts), _batch_size):
            if self.scale:
                comparison = Comparison(self._panels, batch)
                clues = clues_of(comparison.scores(), everyone)
                found[start : start + len(batch)] = self.scale.weigh(clues, comparison.sizes)[0]
            start += len(batch)
        return found

    def scores(self, accounts: Sequence[Sequence[Text]]) -> tuple[Floats, Booleans]:
        """Score each of `authors`, by their texts, for the others. Also tell who shows a style."""

        def in_batch(batch: list[Account]) -> tuple[Floats, Booleans]:
            comparison = Comparison(self._panels, batch)
            is_usable = (comparison.words >= FEWEST_WORDS) & ~np.array(comparison.only_copies)
            return comparison.scores(), is_usable

        scores, usable = zip(*self._in_batches(in_batch, accounts, self.authors), strict=True)
        return np.vstack(scores), np.concatenate(usable)

    def copied_rows(self, texts: Sequence[Text], author: str) -> list[set[int]]:
        """For each text, give the `known_row`s of this writer that have much the same wording."""
        parses, found = read_texts(texts, False), [set[int]() for _ in texts]
        sketches, writer = sketch([Dependencies(parses)]), self._numbers[author]
        for panel in (panel for panel in self._panels if panel.rows_of(writer)):
            for parse, new, rows in zip(parses, sketches, found, strict=True):
                entries = (panel.entries[row] for row in panel.wording.copied(new).tolist())
                rows.update(e.row for e in entries if e.writer == writer and has_wording(parse))
        return found

    def _enter(self, known: Sequence[tuple[str, Text]]) -> list[Entry]:
        """Number the new writers and keep their new texts, sharing nothing with an earlier copy."""
        self.authors = self.authors + sorted({author for author, _ in known} - {*self.authors})
        self._numbers = {author: number for number, author in enumerate(self.authors)}
        entries = {
            (author, characters_of(text)): Entry(self._numbers[author], row, text)
            for row, (author, text) in enumerate(known, self._rows)
        }
        new = [entry for key, entry in entries.items() if key not in self._seen]
        self._seen = self._seen | entries.keys()
        self._rows += len(known)
        return new

    def _calibrate(self) -> None:
        self._texts_tried = len(self._seen)
        with threadpool_limits(1):  # on many small sums, threads only wait for each other
            self.scale = Scale.fit(run_trials(self._panels, self._seed), self._false_links)

    def _in_batches[Result](
        self,
        work: Callable[[list[Account]], Result],
        accounts: Sequence[Sequence[Text]],
        names: Sequence[str],
    ) -> Iterator[Result]:
        named = map(Account._make, zip_longest(accounts, map(self._numbers.get, names)))
        return on_all_cores(work, in_batches(named, _batch_size))

    def _compare(
        self, accounts: list[Account], habits: bool, only_links: bool = False
    ) -> dict[int, Attribution]:
        comparison = Comparison(self._panels, accounts)
        scores = comparison.scores()
        themselves = np.array(
            [[-1 if account.writer is None else account.writer] for account in accounts]
        )
        ranked_by = np.where(np.arange(scores.shape[1]) == themselves, np.inf, -scores)
        leaders = np.argsort(ranked_by, axis=1, kind="stable")[:, :2]
        ratios, verdicts = np.full(leaders.shape, np.nan), [TOO_FEW] * len(accounts)
        if self.scale:
            ratios, passes = self.scale.weigh(clues_of(scores, leaders), comparison.sizes)
            outcomes = [comparison.words < FEWEST_WORDS, passes[:, 0]]
            verdicts = np.select(outcomes, [TOO_SHORT, LINKED], NONE_OF_THESE).tolist()
        found = {}
        for line, (verdict, writers) in enumerate(zip(verdicts, leaders.tolist(), strict=True)):
            if only_links and (verdict != LINKED or comparison.only_copies[line]):
                continue
            ranked = list(zip(writers, map(_rounded, ratios[line]), strict=True))
            copied = comparison.copied[line]
            if copied and (verdict != LINKED or comparison.only_copies[line]):
                verdict = COPIED
                ranked = [(writer, None) for writer in dict.fromkeys([copied.writer, *writers])]
            best, *others = (
                Candidate(self.authors[writer], ratio, comparison.nearest(line, writer).row)
                for writer, ratio in ranked[:2]
            )
            found[line] = Attribution(verdict, best, others[0] if others else None, [])
        wanted = {line: self._numbers[one.best.author] for line, one in found.items() if habits}
        for line, shared in shared_habits(comparison, wanted).items():
            found[line] = found[line]._replace(habits=shared)
        return found


def _batch_size(account: Account) -> int:
    """Make batches larger than the parser's, as each reads through the known traits once."""
    sizes = (max(100, len(characters_of(text)) // 5) for text in account.texts)
    return sum(sorted(sizes)[-MOST_TEXTS:])


def _rounded(ratio: float) -> float | None:
    """Round a ratio to two digits, which is all that the trials support."""
    return None if np.isnan(ratio) else float(f"{ratio:.2g}")
