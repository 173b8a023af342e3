"""An event's evidence, in words."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

from fraudlang.language.parsing.parse import Parse, Span
from fraudlang.language.parsing.scheme import RELATIONS, TAGS
from fraudlang.language.preparing import OK
from fraudlang.models.text.aggregation import Evidence


@dataclass(frozen=True)
class Dependency:
    """`start` and `end` are the dependent's place in `Explanation.text`. A root has no head."""

    relation: str
    head: str | None
    dependent: str
    head_pos: str | None
    dependent_pos: str
    start: int
    end: int
    contribution: float


@dataclass(frozen=True)
class Sentence:
    text: str
    start: int
    end: int
    score: float
    contribution: float
    dependencies: list[Dependency]


@dataclass(frozen=True)
class Feature:
    """`value` is None where the column was not given, and then counts for nothing."""

    column: str
    value: str | None
    contribution: float


@dataclass(frozen=True)
class Explanation:
    """Under `pooled`, the bias and all contributions add up to the score's log-odds.

    `passage` is the start and end of the passage that the event was judged by, if not all of it.
    `hidden` is the start of any text that the markup hides, whose weight all the words share.
    Under `vote`, a sentence's contribution is its share of fraud votes, and the largest decides.
    A text whose `status` names another language is flagged whatever its score.
    """

    text: str
    method: str
    score: float
    flagged: bool
    threshold: float
    bias: float
    sentences: list[Sentence]
    features: list[Feature]
    passage: Span | None
    status: str = OK
    hidden: str = field(default="", kw_only=True)

    @classmethod
    def of(
        cls,
        parse: Parse,
        evidence: Evidence,
        method: str,
        threshold: float,
        cells: Mapping[str, str | None],
        status: str = OK,
    ) -> Self:
        sentences = []
        for number, words in enumerate(parse.sentences()):
            start, end = parse.span(words)
            sentences.append(
                Sentence(
                    parse.text[start:end],
                    start,
                    end,
                    float(evidence.sentence_scores[number]),
                    float(evidence.sentence_contributions[number]),
                    [_dependency(parse, word, evidence) for word in words],
                )
            )
        score = evidence.score
        flagged = score > threshold or status != OK
        weighed = zip(cells.items(), evidence.column_contributions.tolist(), strict=True)
        return cls(
            *(parse.text, method, score, flagged, threshold, evidence.bias, sentences),
            [Feature(name, value, share) for (name, value), share in weighed],
            parse.span(evidence.passage) if evidence.passage else None,
            status,
            hidden=parse.hidden,
        )


def _dependency(parse: Parse, word: int, evidence: Evidence) -> Dependency:
    head = parse.heads[word]
    return Dependency(
        RELATIONS[parse.relations[word]],
        parse.words[head] if head >= 0 else None,
        parse.words[word],
        TAGS[parse.tags[head]] if head >= 0 else None,
        TAGS[parse.tags[word]],
        int(parse.starts[word]),
        int(parse.ends[word]),
        float(evidence.contributions[word]),
    )
