"""Make a tokenizer ready for use, under `tokenizers` 1 or the 0.23 that transformers requires."""

from typing import Any


def ready(tokenizer: Any, most_pieces: int | None = None) -> Any:
    """Turn off a tokenizer's padding, and cut texts short only if `most_pieces` is given."""
    import tokenizers

    if hasattr(tokenizer, "compile"):
        tokenizer.padding = None
        tokenizer.truncation = most_pieces and tokenizers.Truncation(max_length=most_pieces)
        return tokenizer.compile()
    tokenizer.no_padding()
    tokenizer.no_truncation()
    if most_pieces:
        tokenizer.enable_truncation(most_pieces)
    return tokenizer


def load_tokenizer(content: bytes, most_pieces: int | None = None) -> Any:
    """Read the content of a `tokenizer.json`."""
    from tokenizers import Tokenizer

    return ready(Tokenizer.from_str(content.decode()), most_pieces)
