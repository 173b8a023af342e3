"""Lay out a text event's stored evidence for the page."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from sqlalchemy import Connection, Row

from fraudlang.arrays import Booleans
from fraudlang.language.parsing.scheme import RELATIONS, TAGS
from fraudlang.store.evidence import StoredEvidence, stored_evidence
from fraudlang.store.links import campaigns_of, linked_versions, links_of, writers_of
from fraudlang.web.items import (
    LONGEST_HEADLINE,
    Json,
    cut,
    no_evidence,
    queue_item,
    rounded_to_add_up,
)
from fraudlang.web.risk_terms import risk_terms

_MOST_WORDS = 1500  # of one event
_LONGEST_WORD = 120
_MOST_LINKS = 8  # of each kind


def text_items(connection: Connection, rows: Sequence[Row]) -> list[Json]:
    """Give each event with its evidence, its links, its campaigns and its likely writers."""
    by_key = {row.key: row for row in rows}
    linked = linked_versions(connection, list(by_key))
    keys = list(linked.values())
    links, writers = links_of(connection, keys, _MOST_LINKS), writers_of(connection, keys)
    campaigns, items = campaigns_of(connection, keys), {}
    shown_as = {linked_key: key for key, linked_key in linked.items()}
    for link in chain.from_iterable(links.values()):
        link["key"] = shown_as.get(link["key"], link["key"])
    for found in stored_evidence(connection, [row for row in rows if row.score is not None]):
        row = by_key[found.key]
        items[row.key] = queue_item(row) | _evidence(row, found)
    for row in rows:
        if row.score is None:
            items[row.key] = queue_item(row) | no_evidence(row)
    return [
        {
            **items[key],
            "links": links.get(linked[key], []),
            "campaigns": campaigns.get(linked[key], []),
            "writers": writers.get(linked[key], []),
        }
        for key in by_key
    ]


def _evidence(row: Row, found: StoredEvidence) -> Json:
    parse, amounts = found.parse, found.sentence_contributions
    sentences, strongest = parse.sentences(), int(amounts.argmax())
    shown = _shown(found, strongest)
    # A run of sentences that is left out makes one line, so that the sum stays whole.
    firsts = np.flatnonzero(shown | np.append(True, shown[:-1]))
    lines = [
        _sentence(found, sentences[first]) | {"strongest": first == strongest}
        if shown[first]
        else {"left_out": end - first}
        for first, end in zip(firsts.tolist(), [*firsts[1:].tolist(), len(shown)], strict=True)
    ]
    columns = [
        {"name": cut(name), "value": cut(found.fields.get(name, "").strip()) or "missing"}
        for name in found.features
    ]
    if row.is_vote:
        bias, terms = None, np.maximum.reduceat(amounts, firsts).tolist()
    else:
        sums = np.add.reduceat(amounts, firsts)
        bias, *terms = rounded_to_add_up([found.bias, *sums, *found.column_contributions])
    for line, amount in zip([*lines, *columns], terms, strict=True):
        line["amount"] = amount
    headline = " ".join(parse.text[slice(*parse.span(sentences[strongest]))].split())
    return {
        "headline": cut(headline, LONGEST_HEADLINE),
        "bias": bias,
        "sentences": lines,
        "columns": columns,
        "terms": risk_terms(row, None if bias is None else bias + sum(terms)),
        "by_passage": found.by_passage,
        "arcs": _arcs(found, sentences[strongest]),
    }


def _shown(found: StoredEvidence, strongest: int) -> Booleans:
    """Mark the weightiest sentences that fit, and the strongest in any case."""
    order = np.argsort(-np.abs(found.sentence_contributions), kind="stable")
    lengths = found.parse.sentence_ends - found.parse.sentence_starts
    shown = np.zeros(len(order), bool)
    shown[order[lengths[order].cumsum() <= _MOST_WORDS]] = True
    shown[strongest] = True
    return shown


def _sentence(found: StoredEvidence, words: range) -> Json:
    """Split a sentence into words and gaps, here since a browser counts characters differently."""
    parse, part = found.parse, slice(words.start, words.stop)
    text, reached = parse.text, int(parse.starts[words.start])
    spellings: list[str] = []
    gaps: list[str] = []
    weights: list[float] = []
    columns = (values[part].tolist() for values in (parse.starts, parse.ends, found.contributions))
    for start, end, weight in zip(*columns, strict=True):
        if spellings and end <= reached:  # as the parts of "gonna" may share their characters
            weights[-1] += weight
            continue
        gaps.append(cut(text[reached:start], _LONGEST_WORD))
        spellings.append(cut(text[max(start, reached) : end], _LONGEST_WORD))
        weights.append(weight)
        reached = end
    rounded = [round(w, 3) if w or not found.by_passage else None for w in weights]
    return {"gaps": gaps, "words": spellings, "weights": rounded}


def _arcs(found: StoredEvidence, words: range) -> list[list[object]]:
    """List each word with its tag, relation, head's place in the sentence and contribution."""
    parse = found.parse
    return [
        [
            cut(parse.words[word], 24),
            TAGS[parse.tags[word]],
            RELATIONS[parse.relations[word]],
            int(parse.heads[word]) - words.start if parse.heads[word] >= 0 else None,
            round(float(found.contributions[word]), 3),
        ]
        for word in words
    ]
