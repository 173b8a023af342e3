"""Read texts into the traits by which their writers are compared."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fraudlang import sparse
from fraudlang.arrays import Booleans, Hashes, Integers, starts_of_runs
from fraudlang.batches import in_batches, on_all_cores
from fraudlang.language.dependencies import Dependencies
from fraudlang.language.parsing.parse import Parse
from fraudlang.language.parsing.parser import Parser, Splitter
from fraudlang.linking.traits import MOST_WORDS, find_traits

type Text = str | Parse  # cleaned and not empty; a parse saves reading it again

_DENSE_SHARE = 1 / 700  # of all pairs: a trait that more share is quicker as a dense row
_DENSE_TEXTS = 8
_DENSE_ROWS = 4096


class Profiles(NamedTuple):
    traits: Hashes  # in order
    places: sparse.Matrix  # traits x texts: the word that first shows it; a stored 0 is a place

    @classmethod
    def of(cls, batch: Dependencies, topic_masked: bool) -> Profiles:
        traits, texts, places = find_traits(batch, topic_masked)
        bounds = np.append(np.flatnonzero(starts_of_runs(traits)), len(traits)).astype(np.int32)
        shown = sparse.csr_array((places, texts, bounds), (len(bounds) - 1, len(batch.parses)))
        return cls(traits[bounds[:-1]], shown)

    def find(self, traits: Hashes) -> tuple[Integers, Booleans]:
        """Give the row of each trait, and whether these texts show it at all."""
        rows = np.minimum(self.traits.searchsorted(traits), len(self.traits) - 1)
        return rows, self.traits[rows] == traits


def parser_for(topic_masked: bool, parser: Parser) -> Parser:
    """Only a topic-masked comparison needs grammar, and other languages need their own parser."""
    return parser if topic_masked or parser.name != "builtin" else Splitter()


def read_texts(texts: Sequence[Text], topic_masked: bool) -> list[Parse]:
    """Give the first `MOST_WORDS` words of each text."""
    plain = dict.fromkeys(text for text in texts if isinstance(text, str))
    batches = on_all_cores(parser_for(topic_masked, Parser()).parse, in_batches(plain, len))
    parses = {parse.text: parse for batch in batches for parse in batch}
    return [first_words(parses[t] if isinstance(t, str) else t, MOST_WORDS) for t in texts]


def characters_of(text: Text) -> str:
    return text if isinstance(text, str) else text.text


def first_words(parse: Parse, count: int) -> Parse:
    if len(parse.words) <= count:
        return parse
    heads = parse.heads[:count]
    return Parse(
        parse.text[: parse.ends[count - 1]],
        *(parse.words[:count], parse.starts[:count], parse.ends[:count]),
        np.where(heads < count, heads, -1),
        *(parse.relations[:count], parse.tags[:count]),
        parse.sentence_starts[parse.sentence_starts < count],
    )


def weighted(places: sparse.csr_array, weights: np.ndarray | None = None) -> sparse.csr_array:
    """Put each trait's weight, or else 1, in the stead of its places."""
    if weights is None:
        data = np.ones(places.nnz, np.float32)
    else:
        data = np.repeat(weights, np.diff(places.indptr))
    return sparse.csr_array((data, places.indices, places.indptr), places.shape)


def products(these: sparse.csr_array, those: sparse.csr_array) -> np.ndarray:
    """Give `these.T @ those` as a dense array."""
    if these.shape[1] == 1:
        return (those.T @ these.toarray()).T
    counts = np.diff(these.indptr)
    pairs = counts.astype(np.int64) * np.diff(those.indptr)
    is_dense = (pairs > _DENSE_SHARE * these.shape[1] * those.shape[1]) & (counts >= _DENSE_TEXTS)
    rare, dense = np.flatnonzero(~is_dense), np.flatnonzero(is_dense)
    found = (these[rare].T.tocsr() @ those[rare]).toarray()
    for start in range(0, len(dense), _DENSE_ROWS):
        rows = dense[start : start + _DENSE_ROWS]
        found += these[rows].toarray().T @ those[rows].toarray()
    return found
