"""A pretrained sentence encoder in ONNX, from the Hugging Face hub or a folder."""

import hashlib
import threading
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np

from fraudlang.arrays import Floats
from fraudlang.errors import FraudlangError
from fraudlang.language.disguise import unmask
from fraudlang.language.networks import load_network
from fraudlang.language.parsing.parse import Parse
from fraudlang.progress import advance

EXAMPLE = "Xenova/all-MiniLM-L6-v2"
_NETWORK_FILES = ("onnx/model.onnx", "model.onnx")
_TOKENIZER_FILE = "tokenizer.json"
_LONGEST_SENTENCE = 128  # word pieces
_PIECES_PER_CALL = 1024
_loading = threading.Lock()


@dataclass(frozen=True)
class Encoder:
    """An encoder as a model remembers it. The network loads on first use."""

    name: str  # on the hub, or an absolute folder
    revision: str | None
    version: str  # a hash of its files, under which its vectors are stored

    @classmethod
    def find(cls, name: str | Path) -> Self:
        if (folder := Path(name).expanduser()).is_dir():
            name = folder.absolute()
        network, tokenizer = _files(str(name), None)
        revision = None if folder.is_dir() else tokenizer.parent.name
        return cls(str(name), revision, _version(network, tokenizer))

    def encode(self, parses: Sequence[Parse]) -> list[Parse]:
        """The parses with a unit vector for each sentence, as the store would give them back."""
        if not parses:
            return []
        with _loading:
            session, tokenizer = _load(self)
        sentences = [
            unmask(parse.text[slice(*parse.span(words))][: 20 * _LONGEST_SENTENCE]).text
            for parse in parses
            for words in parse.sentences()
        ]
        pieces = [tuple(tokenizer.encode(sentence).ids) for sentence in sentences]
        # With no padding, a sentence has the same vector in any batch.
        by_length = defaultdict(list)
        for numbers in dict.fromkeys(pieces):
            by_length[len(numbers)].append(numbers)
        found: dict[tuple[int, ...], Floats] = {}
        for length, alike in by_length.items():
            for start in range(0, len(alike), step := max(1, _PIECES_PER_CALL // length)):
                some = alike[start : start + step]
                found.update(zip(some, _run(session, np.array(some, np.int64)), strict=True))
        bounds = np.cumsum([len(parse.sentence_starts) for parse in parses])[:-1]
        vectors = np.split(np.array([found[numbers] for numbers in pieces], np.float16), bounds)
        return [replace(p, sentence_vectors=own) for p, own in zip(parses, vectors, strict=True)]


def _run(session: Any, numbers: np.ndarray) -> Floats:
    known = {"input_ids": numbers, "attention_mask": np.ones_like(numbers)}
    inputs = {put.name: known.get(put.name, 0 * numbers) for put in session.get_inputs()}
    vectors = session.run(None, inputs)[0]
    vectors = vectors.mean(axis=1) if vectors.ndim == 3 else vectors
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)


@cache
def _load(encoder: Encoder) -> tuple[Any, Any]:
    network, tokenizer_file = _files(encoder.name, encoder.revision)
    if _version(network, tokenizer_file) != encoder.version:
        raise FraudlangError(
            f"The encoder {encoder.name} is not the one that this model was trained with. "
            "Restore it, or train anew."
        )
    try:
        session = load_network(network)
        tokenizer = load_tokenizer(tokenizer_file, _LONGEST_SENTENCE)
        _run(session, np.array([tokenizer.encode("A trial.").ids], np.int64))
    except Exception as error:  # both libraries raise plain exceptions
        cause = str(error).partition("\n")[0][:200]
        raise FraudlangError(f"{encoder.name} is no usable sentence encoder: {cause}") from error
    return session, tokenizer


def load_tokenizer(file: str | Path, most_pieces: int) -> Any:
    from tokenizers import Tokenizer, Truncation

    tokenizer = Tokenizer.from_file(file)
    tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=most_pieces)
    return tokenizer.compile()


def _files(name: str, revision: str | None) -> tuple[Path, Path]:
    """The network and its tokenizer. The hub is asked only for what is not yet on this machine."""
    is_folder = Path(name).is_absolute()
    for offline in (True,) if is_folder else (True, False):
        if tokenizer := _fetch(name, revision, _TOKENIZER_FILE, offline):
            found = (_fetch(name, revision, file, offline) for file in _NETWORK_FILES)
            if network := next(filter(None, found), None):
                return network, tokenizer
    place = "folder" if is_folder else "folder, or a Hugging Face model that can be reached,"
    raise FraudlangError(
        f"{name} is no {place} with {_TOKENIZER_FILE} and {' or '.join(_NETWORK_FILES)}. "
        f"Name an ONNX export, such as --encoder {EXAMPLE}. Offline, copy one into a folder."
    )


def _fetch(name: str, revision: str | None, file: str, offline: bool) -> Path | None:
    if Path(name).is_absolute():
        return Path(name, file) if Path(name, file).is_file() else None
    from huggingface_hub import hf_hub_download

    if not offline:
        advance(f"Downloading {name}")
    try:
        return Path(hf_hub_download(name, file, revision=revision, local_files_only=offline))
    except OSError, ValueError:
        return None


@cache
def _version(*files: Path) -> str:
    digest = hashlib.sha256()
    for file in files:
        with file.open("rb") as stream:
            digest.update(hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()[:12]
