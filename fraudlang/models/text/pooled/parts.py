"""The parts of the model, each fitted by itself, before they are blended."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from fraudlang.arrays import Booleans, Floats, Integers, pack_words, unpack_words
from fraudlang.errors import FraudlangError
from fraudlang.language.dependencies import Dependencies, dependency_batches
from fraudlang.language.disguise import unmask
from fraudlang.models.text.augmenting import with_ordinary_tokens
from fraudlang.models.text.blocks import Block, Material, all_blocks
from fraudlang.models.text.corpus import Corpus, Fields, Recipe
from fraudlang.models.text.pooled.columns import ColumnsPart
from fraudlang.models.text.pooled.passages import passage_lengths
from fraudlang.models.text.pooled.pooling import scales
from fraudlang.models.text.pooled.regression import Sample

_FULL_LENGTH_QUANTILE = 0.9
_COPY_WEIGHT = 0.25  # more costs accuracy where a link really is the evidence
_DISGUISE_ODDS = 4  # how much likelier a disguise is in fraud, until the corpus says otherwise
_PRIOR = 5  # events that this is worth, so that two playful writers do not overturn it


class Weighed(NamedTuple):
    """What each part makes of one batch."""

    parts: Parts
    dependencies: Dependencies
    weights: Floats  # by text part, dependency, and anywhere or in the opening
    columns: Floats  # by event and column
    disguises: Floats  # log-odds, by dependency


@dataclass(frozen=True, eq=False)
class Parts:
    text: dict[str, Block]
    columns: ColumnsPart
    full_length: float
    passage_lengths: Integers
    disguise: float  # log-odds, once for an event with any disguised word
    hiding: float = 0  # and for one whose markup hides text, shared among all its words

    def weigh(self, dependencies: Dependencies, fields: Sequence[Fields]) -> Weighed:
        weights = np.array([part.weigh(dependencies) for part in self.text.values()])
        disguised = _disguised_words(dependencies)
        counts = np.add.reduceat(disguised, dependencies.event_starts, dtype=int).clip(min=1)
        disguises = disguised * (self.disguise / counts)[dependencies.events]
        if (hides := np.array([bool(parse.hidden) for parse in dependencies.parses])).any():
            lengths = np.bincount(dependencies.events)
            disguises = disguises + (hides * self.hiding / lengths)[dependencies.events]
        return Weighed(self, dependencies, weights, self.columns.weigh(fields), disguises)

    def arrays(self) -> dict[str, np.ndarray]:
        return {
            "feature_columns": pack_words([json.dumps(self.columns.to_json())]),
            "full_length": np.array(self.full_length),
            "passage_lengths": self.passage_lengths,
            "disguise": np.array(self.disguise),
            **({"hiding": np.array(self.hiding)} if self.hiding else {}),  # or old versions change
        } | {
            f"{name}.{key}": array
            for name, part in self.text.items()
            for key, array in part.arrays().items()
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        text = {
            block.name: block.from_arrays(
                {k.removeprefix(f"{block.name}."): v for k, v in arrays.items()}
            )
            for block in all_blocks()
            if f"{block.name}.bias" in arrays
        }
        if unknown := {key.partition(".")[0] for key in arrays if key.endswith(".bias")} - {*text}:
            raise FraudlangError(
                f"The model has a block of a newer kind, {min(unknown)!r}. Upgrade."
            )
        return cls(
            text,
            ColumnsPart.from_json(json.loads(unpack_words(arrays["feature_columns"])[0])),
            float(arrays["full_length"]),
            arrays["passage_lengths"],
            float(arrays["disguise"]),
            hiding=float(arrays.get("hiding", 0)),
        )


class PartFitter:
    """Fits the parts to any rows of a corpus. What needs no learning is worked out once."""

    def __init__(self, corpus: Corpus, recipe: Recipe) -> None:
        self._corpus, self._recipe = corpus, recipe
        self._weights = corpus.weights * corpus.drawn_shares("copies")
        vectors = partial(corpus.word_vectors, recipe=recipe)
        material = Material(
            corpus.parses,
            corpus.batches,
            recipe.without,
            bool(recipe.encoder),
            vectors,
            recipe.checkpoint,
        )
        # A cold start makes no copies: it would never suggest the frauds that only a link shows.
        self._sources, copies = with_ordinary_tokens(
            corpus.parses, corpus.fraud | corpus.has_stand_ins, recipe.parser, recipe.seed
        )
        copies = recipe.encoder.encode(copies) if recipe.encoder else copies
        augmented = material._replace(
            parses=[*corpus.parses, *copies], batches=[*corpus.batches, *dependency_batches(copies)]
        )
        self._copy_lengths = np.array([len(parse.words) for parse in copies], np.int64)
        self._prepared = {
            block: block.prepare(augmented if block.augmented else material)
            for block in all_blocks()
            if block.wanted(material)
        }
        self._disguised = np.concatenate(
            [np.logical_or.reduceat(_disguised_words(b), b.event_starts) for b in corpus.batches]
        )

    def fit(self, rows: Integers) -> Parts:
        corpus, recipe = self._corpus, self._recipe
        lengths, fraud = corpus.lengths[rows], corpus.fraud[rows]
        stands_for = corpus.weights[rows].round().astype(int)
        full_length = float(np.quantile(lengths.repeat(stands_for), _FULL_LENGTH_QUANTILE))
        # A hundred copies are one example of wording.
        weights = self._weights[rows] / corpus.copy_counts(rows)
        sample = Sample(
            rows, fraud, weights, scales(lengths, full_length), recipe.seed, full_length
        )
        passages = passage_lengths(lengths[fraud].repeat(stands_for[fraud]))
        passages = passages[: 0 if "passages" in recipe.without else None]
        columns = ColumnsPart([])
        if corpus.formats:
            columns = ColumnsPart.fit(corpus.formats, corpus.fields, sample, corpus.weights[rows])
        disguise = _disguise_weight(self._disguised[rows], sample)
        augmented = self._with_copies(sample)
        text = {
            block.name: block.fit(shared, augmented if block.augmented else sample)
            for block, shared in self._prepared.items()
        }
        hides = np.array([bool(corpus.parses[row].hidden) for row in rows])
        hiding = max(0.0, _disguise_weight(hides, sample))  # or padding could clear a scam
        return Parts(text, columns, full_length, passages, disguise, hiding=hiding)

    def _with_copies(self, sample: Sample) -> Sample:
        """The sample, and then the copies of its own events, each as heavy as its source."""
        weights = np.zeros(len(self._corpus.parses))
        weights[sample.rows] = sample.weights / self._weights[sample.rows]
        own = np.flatnonzero(weights[self._sources])
        return sample._replace(
            rows=np.append(sample.rows, len(weights) + own),
            fraud=np.append(sample.fraud, np.zeros(len(own), bool)),
            weights=np.append(sample.weights, _COPY_WEIGHT * weights[self._sources[own]]),
            scales=np.vstack([sample.scales, scales(self._copy_lengths[own], sample.full_length)]),
        )


def _disguised_words(dependencies: Dependencies) -> Booleans:
    marked = np.zeros(len(dependencies), bool)
    for parse, first in zip(dependencies.parses, dependencies.event_starts, strict=True):
        if len(offsets := unmask(parse.text).disguises):
            marked[first + (np.searchsorted(parse.starts, offsets, "right") - 1).clip(min=0)] = True
    return marked


def _disguise_weight(disguised: Booleans, sample: Sample) -> float:
    frauds, others = (sample.weights[side].sum() for side in (sample.fraud, ~sample.fraud))
    share = frauds / (frauds + others)
    in_fraud, in_others = (
        sample.weights[disguised & s].sum() for s in (sample.fraud, ~sample.fraud)
    )
    odds = (in_fraud / share + _DISGUISE_ODDS * _PRIOR) / (in_others / (1 - share) + _PRIOR)
    return float(np.log(max(1.0, float(odds))))  # or a disguise would help to clear a fraud
