"""Recover the text of a message that an app's JSON splits, wraps or wrongly encodes."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

_TEXT_KEYS = ("text", "content", "body", "rendered")


def plain_text(value: Any) -> str | None:
    """Read Telegram's `["See ", {"text": "you"}]` or a `{"content": ...}`, or else give None."""
    if isinstance(value, str):
        return value
    if isinstance(value, Mapping):
        text = next((plain_text(value[key]) for key in _TEXT_KEYS if key in value), None)
        return f"{text} ({value['href']})" if text and value.get("href") else text
    if not isinstance(value, list):
        return None
    pieces = [piece for piece in map(plain_text, value) if piece is not None]
    if len(pieces) < len(value):
        return None
    are_paragraphs = all(isinstance(piece, str) for piece in value)
    return ("\n\n" if are_paragraphs else "").join(pieces)


def as_written(message: dict[str, Any]) -> dict[str, Any]:
    """Repair a Facebook or Instagram export, which writes each UTF-8 byte as a character."""
    if "sender_name" in message and "timestamp_ms" in message:
        for key in ("sender_name", "content"):
            if isinstance(message.get(key), str):
                with suppress(UnicodeError):
                    message[key] = message[key].encode("latin-1").decode()
    return message
