"""The part of the model that weighs an event's other columns."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from fraudlang import sparse
from fraudlang.arrays import Floats
from fraudlang.io.reading.formats import ColumnFormat, arrow_cells, filled_texts
from fraudlang.language.word_hashes import word_hash
from fraudlang.models.text.corpus import Fields
from fraudlang.models.text.pooled.regression import Sample, fit_sparse

_STEPS = 10
_MOST_WORDS = 6  # of a category such as "US, TX, Houston", whose parts say more than the whole
_LONGEST_CATEGORY = 100
_LEAST_EVENTS = 2
_INVERSE_PENALTY = 0.5
_HOUR, _DAY = 3600, 86400

Marks = dict[str, float]


@dataclass(frozen=True)
class Column:
    format: ColumnFormat
    cuts: list[float]
    weights: Marks
    average: float

    def weigh(self, fields: Sequence[Fields]) -> Floats:
        """Against the average training event, which stands in where the column is not given."""
        totals = [
            sum(self.weights.get(mark, 0) * strength for mark, strength in marks.items())
            for marks in _marks(self.format, self.cuts, fields)
        ]
        given = [self.format.name in own for own in fields]
        return np.where(given, np.array(totals) - self.average, 0)


@dataclass(frozen=True)
class ColumnsPart:
    columns: list[Column]

    @classmethod
    def fit(
        cls,
        formats: Sequence[ColumnFormat],
        fields: Sequence[Fields],
        sample: Sample,
        shares: Floats,
    ) -> Self:
        """Fit all columns together. `shares` weigh the sample's events into the average one."""
        from sklearn.feature_extraction import DictVectorizer

        fields = [fields[row] for row in sample.rows]
        prepared = []
        for form in formats:
            cuts = _cuts(form, fields)
            marks = _marks(form, cuts, fields)
            uses = Counter(mark for own in marks for mark in own)
            common = [{m: v for m, v in own.items() if uses[m] >= _LEAST_EVENTS} for own in marks]
            table = DictVectorizer()
            prepared.append((form, cuts, table, sparse.csr_array(table.fit_transform(common))))
        blocks = [matrix for *_, matrix in prepared]
        learned, _ = fit_sparse(sparse.hstack(blocks), sample, _INVERSE_PENALTY)
        bounds = np.cumsum([block.shape[1] for block in blocks])[:-1]
        return cls(
            [
                Column(
                    form,
                    cuts,
                    dict(zip(table.feature_names_, own.tolist(), strict=True)),
                    float(np.average(matrix @ own, weights=shares)),
                )
                for (form, cuts, table, matrix), own in zip(
                    prepared, np.split(learned, bounds), strict=True
                )
            ]
        )

    def weigh(self, fields: Sequence[Fields]) -> Floats:
        """A row for each event and a column for each column."""
        return np.reshape([c.weigh(fields) for c in self.columns], (-1, len(fields))).T

    def to_json(self) -> list[dict[str, Any]]:
        return [asdict(column) for column in self.columns]

    @classmethod
    def from_json(cls, saved: Sequence[Mapping[str, Any]]) -> Self:
        return cls([Column(**{**own, "format": ColumnFormat(**own["format"])}) for own in saved])


def _cells(form: ColumnFormat, fields: Sequence[Fields]) -> list[str]:
    return [own.get(form.name, "") for own in fields]


def _cuts(form: ColumnFormat, fields: Sequence[Fields]) -> list[float]:
    if form.kind != "number":
        return []
    numbers = form.numbers(_cells(form, fields))
    if not len(numbers := numbers[np.isfinite(numbers)]):
        return []
    cuts = np.unique(np.quantile(numbers, np.arange(_STEPS) / _STEPS, method="lower"))
    return cuts[cuts < numbers.max()].tolist()


def _marks(form: ColumnFormat, cuts: list[float], fields: Sequence[Fields]) -> list[Marks]:
    """What is true of each cell. Steps and not slopes, so that no wild value can swing a score."""
    cells = _cells(form, fields)
    if form.kind == "category":
        texts = filled_texts(arrow_cells(cells)).to_pylist()
        return [{"missing": 1} if text is None else _category_marks(text) for text in texts]
    return [
        {"missing": 1} if np.isnan(number) else _number_marks(form, cuts, number)
        for number in form.numbers(cells).tolist()
    ]


def _category_marks(text: str) -> Marks:
    value = " ".join(text[:_LONGEST_CATEGORY].casefold().split())
    words = set(re.findall(r"\w+", value))
    parts = sorted(words) if 1 < len(words) <= _MOST_WORDS else []
    return {"given": 1, word_hash(f"is {value}"): 1} | {word_hash(f"has {w}"): 0.5 for w in parts}


def _number_marks(form: ColumnFormat, cuts: list[float], number: float) -> Marks:
    if form.kind == "date":  # the date itself will never recur
        hour, weekday = int(number % _DAY // _HOUR), int(number // _DAY + 3) % 7
        return {"given": 1, f"weekday {weekday}": 1, f"hours from {hour - hour % 4}": 1}
    return {"given": 1} | {f"over {cut!r}": 1 for cut in cuts if number > cut}
