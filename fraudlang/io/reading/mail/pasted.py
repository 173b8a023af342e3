"""Read raw mail in a cell, and keep any wording that a mail program would hide.

A text may only pose as mail, on a site that shows all of it.
"""

import re
from collections.abc import Iterator

from fraudlang.io.reading.cells import UNSPACED_LETTER
from fraudlang.io.reading.mail.headers import has_program_headers
from fraudlang.io.reading.mail.message import is_new, read_decoded_mail, words_of
from fraudlang.io.reading.mail.parts import literal

_HEADER = re.compile(r"([!-9;-~]++):(.*+(?:\n[ \t].*+)*+)\n?")
_START = re.compile(r"\ufeff?\s*+(From .*+\n)?")
_USUAL = re.compile(r"from|to|b?cc|reply-to|date|sent|subject|content-transfer-encoding")
# Programs also make up their own, as in X-Mailer, nearly always with a hyphen.
_OF_PROGRAMS = re.compile(r".+-.+|received|references|sender|status|precedence|importance|lines")
_JARGON = words_of(
    "from by with for id via to at of on in is as not using smtp esmtp esmtps esmtpa esmtpsa lmtp "
    "imap http https mapi microsoft server frontend transport postfix exim qmail sendmail invoked "
    "network uid userid localhost unknown helo cipher version bits tls client certificate no "
    "requested domain designates does designate permitted sender pass fail neutral none message "
    "signature was verified this a multi part multipart mime format single drop "
    "host claimed be may forged set owned process doing produced mimeole "
    "mon tue wed thu fri sat sun jan feb mar apr may jun jul aug sep oct nov dec gmt utc am pm"
)
_WORD = r"[\"(]?[^\W\d_]++(?:['’]\w++)?[.,:!?\")]*+(?!\S)"
_NUMBER = r"[$£€+]?\d[\d.,-]*+!*+(?!\S)"
_RUN = re.compile(rf"(?<!\S)(?:(?:{_WORD}|{_NUMBER})\s*+){{2,}}+(?:(?:https?://|www\.)\S++)?")
_PHONE = re.compile(r"(?:\d[ -]?){7}")
_UNSPACED = re.compile(UNSPACED_LETTER + "{6}")


def read_pasted_mail(raw: str) -> tuple[str, str]:
    """Give what a mail program would show, and any other wording."""
    try:
        shown = read_decoded_mail(raw).text
    except RecursionError:
        return raw, ""
    return shown, literal("\n\n".join(map(str.strip, _other_wording(raw, shown))))


def _other_wording(raw: str, shown: str) -> Iterator[str]:
    start = _START.match(raw)
    assert start
    yield from _phrases(start[1] or "", _JARGON)
    place, is_sent, has_subject = start.end(), has_program_headers(raw), False
    while header := _HEADER.match(raw, place):
        place, name, value = header.end(), header[1].lower(), header[2]
        if name == "subject" and not has_subject:
            has_subject = True
        elif not (_USUAL.fullmatch(name) or (is_sent and _OF_PROGRAMS.fullmatch(name))):
            yield value if name.startswith("x-") else header[0]
        else:  # without its addresses and hosts, which would tie all the mail of one list
            yield from _phrases(value, _JARGON, but_names=True)
    known = words_of(shown) | _JARGON
    yield from (line for line in raw[place:].splitlines() if any(_phrases(line, known)))


def _phrases(line: str, known: set[str], *, but_names: bool = False) -> Iterator[str]:
    """Find three words in a row, or a word and a phone number, that say something new."""
    if _UNSPACED.search(line) and is_new(line, known):
        yield line
        return
    for run in _RUN.findall(line):
        words = re.sub(r"(?:https?://|www\.)\S+|[\W\d_]", " ", run)
        is_names = but_names and all(map(_is_name, run.split(",")))
        is_phrase = len(run.split()) > 2 and len(words_of(words) - known) > 1 and not is_names
        if (is_phrase or _PHONE.search(run)) and is_new(words, known):
            yield run


def _is_name(part: str) -> bool:
    words = re.findall(r"[^\W\d_]{2,}", part)
    return len(words) <= 3 and all(word[0].isupper() for word in words)
