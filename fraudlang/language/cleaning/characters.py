"""Decode entities, and normalise spacing and control characters."""

import html
import re
import unicodedata
from html.entities import html5

# The semicolon is required, or `?a=1&copy=2` would gain a copyright sign.
_ENTITY = re.compile(
    r"&(?:amp;)*(?:(#\d{1,8}(?:;|\b)|#[xX][0-9a-fA-F]{1,8};|\w{2,32};)|(nbsp|amp|quot|lt|gt)(?![\w=]))"
)
_ASCII_SPACING = bytes.maketrans(b"\t\r\v\f", b" \n\n\n")
_ASCII_CONTROLS = bytes([*range(9), *range(14, 32), 127])
_WIDE_SPACING = re.compile("[\x80-\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]")
_LINE_BREAKS = {"\x85": "\n", "\u2028": "\n", "\u2029": "\n\n"}
_LIGATURE = re.compile("[\ufb00-\ufb06]")  # as in text that was copied from a PDF
RIGHT_TO_LEFT, END_OF_DIRECTION = "\u202e", "\u202c"
_OVERRIDDEN = re.compile(f"{RIGHT_TO_LEFT}([^{END_OF_DIRECTION}\n]*){END_OF_DIRECTION}?")
_SEMITIC = re.compile("[\u0590-\u08ff]")  # read from the right, so likelier as written
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
_SPACES = re.compile("  +")
_BLANK_LINES = re.compile("\n\n\n+")


def tidy(text: str) -> str:
    """Normalise spacing. Every event passes through here, so it avoids per-character Python."""
    if "\r" in text:
        text = text.replace("\r\n", "\n")
    if "\x1b" in text:
        text = _COLOUR_CODE.sub("", text)
    text = text.encode().translate(_ASCII_SPACING, _ASCII_CONTROLS).decode()
    if not text.isascii():
        text = _WIDE_SPACING.sub(_plain_spacing, text)
        text = _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    if "  " in text:
        text = _SPACES.sub(" ", text)
    if "\n" in text:
        text = _BLANK_LINES.sub("\n\n", "\n".join([line.strip(" ") for line in text.split("\n")]))
    return text.strip()


def _plain_spacing(found: re.Match[str]) -> str:
    return _LINE_BREAKS.get(found[0], " " if found[0].isspace() else "")


def in_each_order(text: str) -> list[str]:
    """Give the text as shown and as written, if letters are forced to run from the right."""
    if RIGHT_TO_LEFT not in text:
        return [text]
    shown = tidy(_OVERRIDDEN.sub(lambda found: found[1].replace(RIGHT_TO_LEFT, "")[::-1], text))
    return [text, shown] if _SEMITIC.search(text) else [shown, text]


def decode_entities(text: str) -> str:
    return _ENTITY.sub(_decode_entity, text) if "&" in text else text


def _decode_entity(found: re.Match[str]) -> str:
    name = found[1] or found[2]
    return html.unescape("&" + name) if name[0] == "#" else html5.get(name, "&" + name)
