"""An event's evidence, in words."""

from dataclasses import dataclass
from typing import Self

from fraudlang.text.aggregation import Evidence
from fraudlang.text.parsing.parse import Parse
from fraudlang.text.parsing.scheme import RELATIONS, TAGS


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
class Explanation:
    """Under `pooled`, the bias and the sentences' contributions add up to the score's log-odds.

    Under `vote`, a sentence's contribution is its share of fraud votes, and the largest decides.
    """

    text: str
    method: str
    score: float
    flagged: bool
    threshold: float
    bias: float
    sentences: list[Sentence]

    @classmethod
    def of(cls, parse: Parse, evidence: Evidence, method: str, threshold: float) -> Self:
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
        return cls(
            parse.text, method, score, score > threshold, threshold, evidence.bias, sentences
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
