"""A transformer in ONNX: held whole, to be kept in a model's folder, or in files."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from fraudlang.arrays import Floats

_PIECES_PER_CALL = 1024

Pieces = tuple[int, ...]


class Network(NamedTuple):
    """The contents of a `model.onnx` and its `tokenizer.json`."""

    graph: bytes
    tokenizer: bytes
    width: int  # the most pieces that it is given at once

    def __repr__(self) -> str:
        return f"Network({len(self.graph):,} bytes)"

    def arrays(self, prefix: str = "") -> dict[str, np.ndarray]:
        return {
            f"{prefix}graph": np.frombuffer(self.graph, np.uint8),
            f"{prefix}tokenizer": np.frombuffer(self.tokenizer, np.uint8),
            f"{prefix}width": np.array(self.width),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], prefix: str = "") -> Self:
        graph, tokenizer, width = (arrays[prefix + key] for key in cls._fields)
        return cls(graph.tobytes(), tokenizer.tobytes(), int(width))


def run(session: Any, sequences: Sequence[Pieces]) -> Iterator[tuple[Pieces, Floats]]:
    """Yield each distinct sequence with its output, which is unpadded and so alike in any batch."""
    by_length = defaultdict(list)
    for pieces in dict.fromkeys(sequences):
        by_length[len(pieces)].append(pieces)
    for length, alike in by_length.items():
        for start in range(0, len(alike), step := max(1, _PIECES_PER_CALL // length)):
            numbers = np.array(some := alike[start : start + step], np.int64)
            known = {"input_ids": numbers, "attention_mask": np.ones_like(numbers)}
            inputs = {put.name: known.get(put.name, 0 * numbers) for put in session.get_inputs()}
            yield from zip(some, session.run(None, inputs)[0], strict=True)


def external_weights(file: Path) -> list[str]:
    """List the files that an ONNX file keeps weights in, relative to its folder."""
    import onnx

    def locations(message: Any) -> Iterator[str]:
        if isinstance(message, onnx.TensorProto):
            yield from (entry.value for entry in message.external_data if entry.key == "location")
            return
        for field, value in message.ListFields():
            if field.message_type:
                for inner in value if field.is_repeated else [value]:
                    yield from locations(inner)

    found = sorted(set(locations(onnx.load(file, load_external_data=False))))
    for location in map(Path, found):
        if location.anchor or ".." in location.parts:
            raise ValueError(f"its weights lie outside its folder, in {location}")
    return found


def hash_files(files: Sequence[Path]) -> str:
    digest = hashlib.sha256()
    for file in files:
        with file.open("rb") as stream:
            digest.update(hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()[:12]
