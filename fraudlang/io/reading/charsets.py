"""Decode mail and web pages by the charset that they declare, as a mail program does."""

import codecs
import re
from contextlib import suppress

import webencodings

# Python splits among several codecs what the WHATWG standard counts as one encoding: here the
# main codec, and the one that knows the other vendor's characters.
_CODECS = {
    "gbk": ("gb18030", "cp1252"),  # for the euro sign
    "gb18030": ("gb18030", "cp1252"),
    "big5": ("cp950", "big5hkscs"),
    "euc-jp": ("euc_jp", "euc_jis_2004"),
    "iso-2022-jp": ("iso2022_jp_ext", "euc_jis_2004"),
    "utf-8": ("utf-8", "cp1252"),  # what a footer or a gateway adds is nearly always in that
}
# Browsers have dropped these, but they are found in mail.
_MAIL_ONLY = re.compile(r"utf-?(?:7|32(?:[bl]e)?)|iso-2022-(?:kr|jp-.)|hz-gb-2312|(?:cp|ibm)-?\d+")
_SAYS_NOTHING = ("us-ascii", "ascii", "ansi_x3.4-1968", "x-user-defined")
_MARKS = {b"\xef\xbb\xbf": "utf-8", b"\xff\xfe": "utf-16le", b"\xfe\xff": "utf-16be"}


def decode_labelled(data: bytes, label: str | None, encoding: str | None = None) -> str:
    """Decode text by its label. `encoding` is for text with none, or with an unknown one."""
    label = (label or "").strip("\"' \t").lower().removeprefix("unicode-1-1-")
    if not label.startswith("utf-32"):
        label = next((charset for mark, charset in _MARKS.items() if data.startswith(mark)), label)
    codec = _codec(label)
    if codec is None and encoding:
        with suppress(UnicodeError):
            return data.decode(encoding).removeprefix("\ufeff")
    return data.decode(*codec or ("utf-8", "fraudlang-utf-8")).removeprefix("\ufeff")


def decode_page(data: bytes, label: str | None, encoding: str | None) -> str:
    """Decode HTML, which may declare its charset itself."""
    from bs4.dammit import EncodingDetector

    if not label or label in _SAYS_NOTHING:
        label = EncodingDetector.find_declared_encoding(data, is_html=True)
        if label and label.startswith(("utf-16", "unicode")):  # untrue, since it could be read
            label = None
    return decode_labelled(data, label, encoding)


def _codec(label: str) -> tuple[str, str] | None:
    """Give Python's codec for a label, and its handler of errors."""
    if label in _SAYS_NOTHING or not label.isascii():
        return None
    if _MAIL_ONLY.fullmatch(label):
        with suppress(LookupError):
            return codecs.lookup(label).name, "replace"
    found = webencodings.lookup(label) or webencodings.lookup(label.replace("_", "-"))
    if found is None or found.name == "replacement":
        return None
    if found.name in _CODECS:
        return _CODECS[found.name][0], f"fraudlang-{found.name}"
    return found.codec_info.name, "replace"


def _register(name: str, other: str) -> None:
    """Register an error handler that decodes with the codec `other` what the main one cannot."""

    def vendor_character(error: UnicodeError) -> tuple[str, int]:
        assert isinstance(error, UnicodeDecodeError)
        unread = error.object[error.start : error.start + (1 if other == "cp1252" else 2)]
        if name == "iso-2022-jp":
            unread = bytes(byte | 0x80 for byte in unread)
        try:
            return unread.decode(other), error.start + len(unread)
        except UnicodeError:
            return "\ufffd", error.end

    codecs.register_error(f"fraudlang-{name}", vendor_character)


for _name, (_, _other) in _CODECS.items():
    _register(_name, _other)
