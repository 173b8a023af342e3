"""Gather parsed events into a corpus."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np

from fraudlang.arrays import Floats, Integers
from fraudlang.batches import in_batches, on_all_cores
from fraudlang.errors import FraudlangError
from fraudlang.evaluation.verdict_bias import Review
from fraudlang.io.reading.formats import ColumnFormat, arrow_cells, filled_texts
from fraudlang.io.reading.near_misses import warn_of_near_miss
from fraudlang.language.parsing.packed import PackedParse, PackedParses, pack
from fraudlang.language.parsing.parse import Parse
from fraudlang.language.preparing import Prepared, parse_each_once
from fraudlang.language.word_types import word_types
from fraudlang.models.text.corpus import Corpus, Fields, Recipe
from fraudlang.progress import advance, log
from fraudlang.records import Columns


def parse_packed(prepared: Sequence[Prepared], recipe: Recipe) -> list[PackedParse | None]:
    """Parse each event's likeliest reading on all cores, with no store."""
    texts = dict.fromkeys(own.text for own in prepared)
    packed: dict[str, PackedParse] = {}
    parse = partial(parse_each_once, parser=recipe.parser, encoder=recipe.encoder)
    for batch in on_all_cores(parse, in_batches(texts, len)):
        packed |= {text: PackedParse.of(own) for text, own in batch.items()}
        advance("Parsing", len(packed) / len(texts))
    return [packed[own.text]._replace(hidden=own.hidden) if own.text else None for own in prepared]


class Annotations:
    """What the other columns say of each event. Bad cells are refused here, before any parsing."""

    def __init__(
        self,
        labels: Sequence[bool | None],
        fields: Sequence[Fields],
        columns: Columns,
        formats: Sequence[ColumnFormat] = (),
        review: Review | None = None,
    ) -> None:
        self._labels, self._review = labels, review
        self._fields = [{k: v for k, v in own.items() if k != columns.label} for own in fields]
        self._labelled = np.array([label is not None for label in labels])
        self._formats = formats or [self._format(name) for name in columns.features]
        self._groups = self._read_groups(columns.group) if columns.group else None
        is_replayed = columns.account and review is None
        self._accounts = self._read_groups(columns.account or "") if is_replayed else None
        self._times = self._read_times(columns.time) if columns.time else None

    def corpus(self, given: Sequence[Parse | PackedParse | None]) -> Corpus:
        """Join the annotations to each event's parse. Events with none are left out."""
        parses = list(map(pack, given))

        def part(chosen: np.ndarray) -> Corpus:
            rows = {row: parse for row, parse in enumerate(parses) if parse and chosen[row]}
            return Corpus(
                PackedParses(rows.values()),
                np.array([bool(self._labels[row]) for row in rows], bool),
                [self._fields[row] for row in rows],
                self._formats,
                None if self._groups is None else self._groups[list(rows)],
                None if self._times is None else self._times[list(rows)],
                accounts=None if self._accounts is None else self._accounts[list(rows)],
                review=self._review and self._review.take(np.array(list(rows), int)),
            )

        if left_out := list(compress(parses, self._labelled)).count(None):
            log.info("Labelled rows left out as they cannot be scored: %s.", f"{left_out:,}")
        unlabelled = part(~self._labelled)
        return replace(part(self._labelled), unlabelled=unlabelled if unlabelled.parses else None)

    def _cells(self, name: str) -> list[str]:
        return [own[name] for own in self._fields]

    def _format(self, name: str) -> ColumnFormat:
        form = ColumnFormat.infer(name, cells := self._cells(name))
        if form.kind == "category":
            warn_of_near_miss(name, cells)
        if (unreadable := form.unreadable(cells) & self._labelled).any():
            row = int(unreadable.argmax())
            raise FraudlangError(
                f"Column {name!r} holds {form.kind}s, but row {row + 1:,} has {cells[row][:40]!r} "
                f"({unreadable.sum():,} such in all). Correct those cells, or leave them blank."
            )
        return form

    def _read_groups(self, name: str) -> Integers:
        values = filled_texts(arrow_cells(self._cells(name))).fill_null("").to_pylist()
        return np.where([bool(value) for value in values], word_types(values)[1], -1)

    def _read_times(self, name: str) -> Floats:
        if (form := self._format(name)).kind == "category":
            raise FraudlangError(f"--time needs dates or numbers, and column {name!r} has neither.")
        times = form.numbers(self._cells(name))
        if (blank := np.isnan(times) & self._labelled).any():
            raise FraudlangError(
                f"Column {name!r} is blank in {blank.sum():,} labelled rows, first in row "
                f"{blank.argmax() + 1:,}. --time needs a time for each."
            )
        return times
