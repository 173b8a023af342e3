"""The block that is a transformer, fine-tuned on the training rows and run on ONNX Runtime."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from fraudlang.arrays import Floats
from fraudlang.language.dependencies import Dependencies
from fraudlang.language.networks import load_network
from fraudlang.language.pretrained.checkpoint import checkpoint_files, explained_failure
from fraudlang.language.pretrained.network import Network, Pieces, run
from fraudlang.language.pretrained.windows import Cutter
from fraudlang.models.text.blocks import Block, Material
from fraudlang.models.text.pooled.pooling import scales
from fraudlang.models.text.pooled.regression import Sample
from fraudlang.progress import advance

_WINDOWS_LEARNED = 4  # of each text, from its start

_Prepared = tuple[Any, list[list[Pieces]]]  # a `Tuner`, and each event's windows


@dataclass(frozen=True, eq=False)
class Tuned(Block):
    name, worth, switches = "tuned", 3, ()  # about as much as the others together
    augmented = True  # or it would learn that any link is proof

    network: Network
    bias: float
    full_length: float

    @classmethod
    def wanted(cls, material: Material) -> bool:
        return material.checkpoint is not None

    @classmethod
    def prepare(cls, material: Material) -> _Prepared:
        source = material.checkpoint
        assert source
        advance(f"Converting {source.name}")
        with explained_failure(source.name):
            from fraudlang.language.pretrained.tuning import Tuner

            tuner = Tuner(checkpoint_files(source)[0].parent)
        return tuner, [tuner.cutter.cut(own).pieces[:_WINDOWS_LEARNED] for own in material.parses]

    @classmethod
    def fit(cls, prepared: _Prepared, sample: Sample) -> Self:
        from fraudlang.language.pretrained.tuning import Example

        tuner, windows = prepared
        examples = [
            Example(pieces, bool(fraud), float(weight) / len(windows[row]))
            for row, fraud, weight in zip(sample.rows, sample.fraud, sample.weights, strict=True)
            for pieces in windows[row]
        ]
        network, bias = tuner.tune(examples, sample.seed)
        return cls(network, bias, sample.full_length)

    def weigh(self, dependencies: Dependencies) -> Floats:
        session, cutter = self._loaded
        texts = list(map(cutter.cut, dependencies.parses))
        found = dict(run(session, [pieces for text in texts for pieces in text.pieces]))
        shares = [
            text.by_word(np.hstack([[], *(found[own][cutter.inside] for own in text.pieces)]))
            for text in texts
        ]
        # These already add up to the network's log-odds, which pooling must not scale again.
        pooling = scales(dependencies.event_lengths, self.full_length)[dependencies.events, 0]
        return np.column_stack([np.concatenate(shares) / pooling, np.zeros(len(dependencies))])

    @cached_property
    def _loaded(self) -> tuple[Any, Cutter]:
        with explained_failure("The model's fine-tuned network"):
            graph, tokenizer, width = self.network
            return load_network(graph), Cutter(tokenizer, width)

    def arrays(self) -> dict[str, np.ndarray]:
        numbers = {"bias": self.bias, "full_length": self.full_length}
        return self.network.arrays() | {key: np.array(own) for key, own in numbers.items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        return cls(Network.from_arrays(arrays), float(arrays["bias"]), float(arrays["full_length"]))
