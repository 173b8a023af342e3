"""Find the patterns that move scores most, from the evidence of many events."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from sqlalchemy import Row

from fraudlang.arrays import Floats
from fraudlang.language.parsing.parse import Parse
from fraudlang.language.parsing.scheme import RELATIONS
from fraudlang.store.evidence import StoredFeature
from fraudlang.web.items import Json, cut
from fraudlang.web.row_items import shown_value

Pattern = tuple[str, str]  # two words and their relation, or a column and its values

_SHOWN = 12  # on each side
_LEAST_EVENTS = 2
_DOUBT = 4  # events of no weight added to each mean, so that a fluke does not come first
_LONGEST_WORD = 24
_CUTS = (0.05, 0.25, 0.5, 0.75, 0.95)
_ALIKE = 0.2  # of a column's whole span of effects


class Patterns:
    def __init__(self) -> None:
        self.events = 0
        self._totals: dict[Pattern, float] = defaultdict(float)
        self._counts: Counter[Pattern] = Counter()
        self._texts: set[int] = set()

    def add_text(self, parse: Parse, contributions: Floats) -> None:
        """Add the evidence of a text's word pairs. A text counts once, however often it repeats."""
        if hash(parse.text) in self._texts:
            return
        self._texts.add(hash(parse.text))
        words = [cut(word, _LONGEST_WORD).lower() for word in parse.words]
        amounts: dict[Pattern, float] = defaultdict(float)
        arcs = zip(parse.heads.tolist(), parse.relations.tolist(), strict=True)
        for word, ((head, code), amount) in enumerate(
            zip(arcs, contributions.tolist(), strict=True)
        ):
            if (relation := RELATIONS[code]) == "root":
                amounts[words[word], relation] += amount
            elif relation != "punct":
                between = " " if abs(word - head) == 1 else " … "
                amounts[words[min(word, head)] + between + words[max(word, head)], relation] += (
                    amount
                )
        self._add(amounts)

    def add_rows(self, rows: Sequence[Row], features: Sequence[StoredFeature]) -> None:
        if rows:
            values = np.array([row.feature_values for row in rows])
            amounts = np.array([row.contributions for row in rows])
            named = zip(*map(_value_ranges, features, values.T, amounts.T), strict=True)
            for row, patterns in zip(rows, named, strict=True):
                self._add(dict(zip(patterns, row.contributions, strict=True)))

    def strongest(self) -> Json:
        strengths = {
            pattern: self._totals[pattern] / (count + _DOUBT)
            for pattern, count in self._counts.items()
            if count >= _LEAST_EVENTS
        }
        ranked = sorted(strengths, key=lambda pattern: (-strengths[pattern], pattern))
        return {
            "events": self.events,
            "raising": [self._line(p) for p in ranked[:_SHOWN] if strengths[p] > 0],
            "lowering": [self._line(p) for p in ranked[::-1][:_SHOWN] if strengths[p] < 0],
        }

    def _add(self, amounts: Mapping[Pattern, float]) -> None:
        self.events += 1
        self._counts.update(amounts.keys())
        for pattern, amount in amounts.items():
            self._totals[pattern] += amount

    def _line(self, pattern: Pattern) -> Json:
        count = self._counts[pattern]
        name, detail = (cut(part, 80) for part in pattern)
        mean = self._totals[pattern] / count
        return {"name": name, "detail": detail, "events": count, "mean": mean}


def _value_ranges(feature: StoredFeature, values: Floats, amounts: Floats) -> list[Pattern]:
    """Name each row's category, or the range that its number lies in."""
    known = ~np.isnan(values)
    if feature.words or not known.any():
        return [(feature.name, shown_value(feature, value)) for value in values]
    cuts = np.quantile(values[known], _CUTS, method="lower")
    fine = np.unique(np.searchsorted(cuts, values[known]), return_inverse=True)[1]
    means = np.bincount(fine, amounts[known]) / np.bincount(fine)
    # Neighbouring ranges with much the same effect are one pattern.
    steps = np.abs(np.diff(means, prepend=means[0])) > _ALIKE * np.ptp(means)
    places = np.full(len(values), -1)
    places[known] = steps.cumsum()[fine]
    names = {}
    for place in set(places.tolist()):
        inside = values[places == place]
        ends = dict.fromkeys(shown_value(feature, end) for end in (inside.min(), inside.max()))
        names[place] = " to ".join(ends)
    return [(feature.name, names[place]) for place in places.tolist()]
