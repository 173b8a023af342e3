"""Propose the phrases and triples of some texts, and choose those that set them apart."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from fraudlang.decisions.rule_words import folded
from fraudlang.language.parsing.parse import Parse
from fraudlang.language.parsing.scheme import RELATIONS, TAGS

_CONTENT_TAGS = {TAGS.index(tag) for tag in ("ADJ", "ADV", "NOUN", "NUM", "PROPN", "VERB")}
_PHRASE_LENGTHS = (2, 3, 4)
_LONGEST_WORD, _MOST_WORDS = 30, 1000
_COSTS = {True: 0.25, None: 1.0, False: 4.0}  # of a hit outside the group, by its verdict
_LEAST_PURITY = 0.2


@dataclass(eq=False)
class Candidate:
    """A condition for a rule, with the stored records that it hits."""

    kind: str
    condition: str
    inside: list[int] = field(default_factory=list)  # a number for each record hit in the group
    labels: Counter[bool | None] = field(default_factory=Counter)  # of all hits
    cost: float = 0  # of the hits outside the group

    def count(self, record: int, label: bool | None, is_inside: bool) -> None:
        self.labels[label] += 1
        if is_inside:
            self.inside.append(record)
        else:
            self.cost += _COSTS[label]

    @property
    def purity(self) -> float:
        return len(self.inside) / (len(self.inside) + self.cost + 1)


def conditions_in(parse: Parse) -> Iterator[tuple[str, str]]:
    """Give the kind and condition of a text's short phrases and its triples of content words."""
    words = [
        word if word.isalnum() and len(word) <= _LONGEST_WORD else ""
        for word in map(folded, parse.words[:_MOST_WORDS])
    ]
    content = {
        index
        for index, (word, tag) in enumerate(zip(words, parse.tags.tolist(), strict=False))
        if word and tag in _CONTENT_TAGS
    }
    for index in content:
        if (head := parse.heads[index]) in content:
            yield "triple", f"{RELATIONS[parse.relations[index]]} {words[head]} {words[index]}"
    for sentence in parse.sentences():
        for length in _PHRASE_LENGTHS:
            for start in range(sentence.start, min(sentence.stop, len(words)) - length + 1):
                if start + length - 1 in content and all(run := words[start : start + length]):
                    yield "phrase", " ".join(run)


def best_of(candidates: Sequence[Candidate], count: int) -> list[Candidate]:
    """Choose those that hit much of the group and little else, without saying one thing twice."""
    left = [
        candidate
        for candidate in candidates
        if len(candidate.inside) > 1 and candidate.purity >= _LEAST_PURITY
    ]
    chosen: list[Candidate] = []
    covered: Counter[int] = Counter()

    def worth(candidate: Candidate) -> tuple[float, int, str]:
        # A record counts half as much for each chosen condition that hits it already.
        gain = sum(0.5 ** covered[record] for record in candidate.inside)
        return gain * candidate.purity**2, len(candidate.condition), candidate.condition

    while left and len(chosen) < count:
        chosen.append(best := max(left, key=worth))
        covered.update(hit := set(best.inside))
        words = _words(best)
        left = [
            other for other in left if not (hit.issuperset(other.inside) and words & _words(other))
        ]
    return chosen


def _words(candidate: Candidate) -> set[str]:
    return set(candidate.condition.split()[candidate.kind == "triple" :])
