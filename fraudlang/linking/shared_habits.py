"""Find the habits that weigh most for a writer, and where each side shows them."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy import sparse

from fraudlang.arrays import Integers
from fraudlang.language.parsing.parse import Parse
from fraudlang.linking.habits import Habit, describe, example
from fraudlang.linking.profiles import Profiles
from fraudlang.linking.ridge import Ridge, Weights
from fraudlang.linking.subjects import Subjects
from fraudlang.linking.traits import LONGEST_WORD, TEMPLATES

_KIND_STARTS = [
    number
    for number, template in enumerate(TEMPLATES)
    if not number or template.kind != TEMPLATES[number - 1].kind
]
_SUBJECT_WORDS = 3


class HabitFinder:
    def __init__(
        self,
        known: Profiles,
        ridge: Ridge,
        weights: Weights,
        subjects: Subjects,
        parses: Sequence[Parse],
        rows: Sequence[int],
    ) -> None:
        """The known texts are in the order of their writers, and `rows` gives the caller's."""
        self._known, self._weights, self._subjects = known, weights, subjects
        self._parses, self._rows = parses, rows
        self._shown_by, self._known_subjects = ridge.columns, ridge.subjects
        self._starts = ridge.writers.searchsorted(np.arange(ridge.writers.max() + 2)).tolist()
        self.__setstate__({})

    def __getstate__(self) -> dict:
        return {name: own for name, own in vars(self).items() if not callable(own)}

    def __setstate__(self, state: dict) -> None:
        vars(self).update(state)
        self._is_habit = cache(self._habits_of)
        self._on_subject = cache(self._most_on_subject)

    def shared(
        self,
        profiles: Profiles,
        values: sparse.csr_array,
        row: int,
        parse: Parse,
        writer: int,
        by_subject: float,
    ) -> list[Habit]:
        """The weightiest habit of each kind, the weightiest first, and then the subject."""
        columns, places = _entries(profiles.places, row)
        weights = _entries(values, row)[1] * self._weights.traits[columns, writer]
        weights *= self._is_habit(writer)[columns]
        bounds = columns.searchsorted(self._known.vocabulary.template_starts[[*_KIND_STARTS, -1]])
        habits = []
        for start, end in zip(bounds.tolist(), bounds[1:].tolist(), strict=False):
            if start < end and weights[best := start + weights[start:end].argmax()] > 0:
                found = (columns[best], float(weights[best]), parse, int(places[best]))
                habits.append(self._habit(writer, *found))
        habits.sort(key=lambda habit: -habit.weight)
        if by_subject > 0:
            direction = self._weights.subjects[:, writer]
            leading = self._subjects.leading_words(parse, direction, _SUBJECT_WORDS)
            words = ", ".join(parse.words[place][:LONGEST_WORD] for place in leading)
            phrases = (example(None, parse, leading[0]), *self._on_subject(writer))
            habits.append(Habit("subject", words, float(by_subject), None, None, *phrases))
        return habits

    def _habits_of(self, writer: int) -> np.ndarray:
        """Whether each trait is in two of the writer's texts, or in their only one."""
        places, (start, end) = self._known.places, self._starts[writer : writer + 2]
        shown = places.indices[places.indptr[start] : places.indptr[end]]
        return np.bincount(shown, minlength=places.shape[1]) >= min(2, end - start)

    def _most_on_subject(self, writer: int) -> tuple[int, str]:
        direction, (start, end) = (
            self._weights.subjects[:, writer],
            self._starts[writer : writer + 2],
        )
        row = start + int((self._known_subjects[start:end] @ direction).argmax())
        [place] = self._subjects.leading_words(self._parses[row], direction, 1)
        return self._rows[row], example(None, self._parses[row], place)

    def _habit(self, writer: int, column: int, weight: float, parse: Parse, place: int) -> Habit:
        vocabulary = self._known.vocabulary
        template = TEMPLATES[vocabulary.templates[column]]
        rows = _entries(self._shown_by, column)[0]
        start, end = self._starts[writer : writer + 2]
        first, last = rows.searchsorted([start, end]).tolist()
        known_columns, known_places = _entries(self._known.places, rows[first])
        known_place = int(known_places[known_columns.searchsorted(column)])
        return Habit(
            template.kind,
            describe(template, int(vocabulary.traits[column]), parse, place),
            weight,
            (last - first) / (end - start),
            (len(rows) - last + first) / max(1, len(self._rows) - end + start),
            example(template, parse, place),
            self._rows[rows[first]],
            example(template, self._parses[rows[first]], known_place),
        )


def _entries(matrix: sparse.csr_array | sparse.csc_array, line: int) -> tuple[Integers, np.ndarray]:
    own = slice(matrix.indptr[line], matrix.indptr[line + 1])
    return matrix.indices[own], matrix.data[own]
