"""A pretrained sentence encoder, which gives each sentence a vector on ONNX Runtime."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np

from fraudlang.arrays import Floats
from fraudlang.errors import FraudlangError
from fraudlang.language.disguise import unmask
from fraudlang.language.networks import load_network
from fraudlang.language.parsing.parse import Parse
from fraudlang.language.pretrained import checkpoint
from fraudlang.language.pretrained.network import Network, external_weights, hash_files, run
from fraudlang.language.pretrained.source import CONFIG, TOKENIZER, Source
from fraudlang.language.pretrained.tokenizer import load_tokenizer
from fraudlang.progress import advance

EXAMPLE = "Xenova/all-MiniLM-L6-v2"
_NETWORK_FILES = ("onnx/model.onnx", "model.onnx")
_LONGEST_SENTENCE = 128  # word pieces
_KEPT = "converted."  # starts the names of its arrays
_loading = threading.Lock()


@dataclass(frozen=True)
class Encoder:
    """An encoder as a model remembers it. The network loads on first use."""

    name: str  # on the hub, or an absolute folder
    revision: str | None
    version: str  # a hash of its files, under which its vectors are stored
    converted: Network | None = field(default=None, compare=False)  # from safetensors

    @classmethod
    def find(cls, name: str | Path) -> Self:
        """Take the model's own ONNX export, or else make one, which is then saved with a model."""
        source = Source.find(name)
        readable = checkpoint.WEIGHTS if checkpoint.can_read_checkpoints() else ()
        found = source.first([*_NETWORK_FILES, *readable])
        if not (found or readable) and source.first([CONFIG]):
            checkpoint.require_extra(f"{source.name} has no ONNX export, and making one")
        with checkpoint.explained_failure(source.name):
            if not found or found.suffix == ".onnx":
                return cls(source.name, source.revision, hash_files(_files(source)))
            files = checkpoint.checkpoint_files(source)
            advance(f"Converting {source.name}")
            from fraudlang.language.pretrained.transformer import convert

            return cls(source.name, source.revision, hash_files(files), convert(files[0].parent))

    def settings(self) -> dict[str, str | None]:
        return {"name": self.name, "revision": self.revision, "version": self.version}

    def arrays(self) -> dict[str, np.ndarray]:
        return self.converted.arrays(_KEPT) if self.converted else {}

    @classmethod
    def from_saved(cls, settings: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Self:
        kept = any(key.startswith(_KEPT) for key in arrays)
        return cls(**settings, converted=Network.from_arrays(arrays, _KEPT) if kept else None)

    def encode(self, parses: Sequence[Parse]) -> list[Parse]:
        """Add a unit vector for each sentence to the parses, rounded as the store keeps them."""
        if not parses:
            return []
        with _loading:
            session, tokenizer = _load(self)
        sentences = [
            unmask(parse.text[slice(*parse.span(words))][: 20 * _LONGEST_SENTENCE]).text
            for parse in parses
            for words in parse.sentences()
        ]
        # A tokenizer that adds no pieces of its own can leave a sentence with none.
        pieces = [tuple(tokenizer.encode(sentence).ids or [0]) for sentence in sentences]
        found = {numbers: _unit_vector(output) for numbers, output in run(session, pieces)}
        bounds = np.cumsum([len(parse.sentence_starts) for parse in parses])[:-1]
        vectors = np.split(np.array([found[numbers] for numbers in pieces], np.float16), bounds)
        return [replace(p, sentence_vectors=part) for p, part in zip(parses, vectors, strict=True)]


def _unit_vector(output: Floats) -> Floats:
    vector = output.mean(axis=0) if output.ndim == 2 else output
    return vector / np.maximum(np.linalg.norm(vector, axis=-1), 1e-9)


@lru_cache(maxsize=8)
def _load(encoder: Encoder) -> tuple[Any, Any]:
    with checkpoint.explained_failure(encoder.name):
        graph, content, width = encoder.converted or _unchanged_files(encoder)
        session = load_network(graph)
        tokenizer = load_tokenizer(content, min(width, _LONGEST_SENTENCE))
        next(run(session, [tuple(tokenizer.encode("A trial.").ids)]))
    return session, tokenizer


def _unchanged_files(encoder: Encoder) -> tuple[Path, bytes, int]:
    network, tokenizer, *weights = files = _files(Source(encoder.name, encoder.revision))
    # Models of format 1 left external weights out of the hash.
    if encoder.version not in map(hash_files, [files, files[:2]] if weights else [files]):
        raise FraudlangError(
            f"The encoder {encoder.name} is not the one that this model was trained with. "
            "Restore it, or train anew."
        )
    return network, tokenizer.read_bytes(), _LONGEST_SENTENCE


def _files(source: Source) -> list[Path]:
    """Find the network, its tokenizer, and any files of weights."""
    if not ((network := source.first(_NETWORK_FILES)) and (tokenizer := source.first([TOKENIZER]))):
        raise FraudlangError(
            f"{source.name} has neither {TOKENIZER} and {' or '.join(_NETWORK_FILES)}, nor "
            f"{CONFIG} and {checkpoint.WEIGHTS[0]}. Name a model such as --encoder {EXAMPLE}."
        )
    files, inside = [network, tokenizer], network.parent.relative_to(tokenizer.parent)
    for location in external_weights(network):
        if not (file := source.first([name := (inside / location).as_posix()])):
            raise FraudlangError(f"{source.name} lacks {name}, which holds its network's weights.")
        files.append(file)
    return files
