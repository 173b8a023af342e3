"""An ordinary Hugging Face model, with safetensors weights, which only PyTorch can read."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from fraudlang.errors import FraudlangError
from fraudlang.language.pretrained.source import CONFIG, TOKENIZER, Source, cause_of

EXAMPLE = "sentence-transformers/all-MiniLM-L6-v2"
WEIGHTS = ("model.safetensors", "model.safetensors.index.json")
POOLING = "1_Pooling/config.json"
_PATTERNS = [
    *(CONFIG, POOLING, *WEIGHTS, "model-*.safetensors", TOKENIZER, "tokenizer_config.json"),
    *("special_tokens_map.json", "added_tokens.json", "vocab.*", "merges.txt"),
]
_EXTRA = ("torch", "transformers", "onnxscript")


def can_read_checkpoints() -> bool:
    return all(map(find_spec, _EXTRA))


def require_extra(purpose: str) -> None:
    if not can_read_checkpoints():
        raise FraudlangError(
            f"{purpose} needs PyTorch and transformers. Run `pip install '.[encoders]'` in "
            "fraudlang's folder. Scoring needs neither."
        )


def checkpoint_files(source: Source) -> list[Path]:
    """List the files that make up the model, its configuration first."""
    if not (source.first(WEIGHTS) and source.first([CONFIG])):
        raise FraudlangError(
            f"{source.name} has no {CONFIG} and {WEIGHTS[0]}. An ONNX export cannot be "
            f"fine-tuned, so name the original, such as --encoder {EXAMPLE}."
        )
    folder = source.folder(_PATTERNS)
    return [file for pattern in _PATTERNS for file in sorted(folder.glob(pattern))]


@contextmanager
def explained_failure(name: str) -> Iterator[None]:
    try:
        yield
    except FraudlangError:
        raise
    except Exception as error:  # these libraries raise plain exceptions
        raise FraudlangError(f"{name} is no usable sentence encoder: {cause_of(error)}.") from error
