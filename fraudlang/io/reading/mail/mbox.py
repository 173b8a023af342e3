"""Split an mbox file into its messages."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, pairwise
from typing import IO

LARGEST_MESSAGE = 64 * 2**20
_BOM = b"\xef\xbb\xbf"
_QUOTED_FROM = re.compile(rb"^>(>*From )", re.MULTILINE)
_DATED = re.compile(
    rb"From (?:.{0,300}\s)?(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? +(?:\w{3} +\d\d?|\d\d? \w{3} \d{4})"
    rb" +|\d{4}-\d\d-\d\d[ T])\d\d?:\d\d"
)
_UNDATED = re.compile(rb"From (?:[^\s@]*+@\S++(?: .*\d:\d\d.*)?|-|MAILER-DAEMON)?\s*+$")
_HEADER = re.compile(rb"[!-9;-~]++:")
_MAIL_HEADER = re.compile(
    rb"(?i:x-[\w-]+|return-path|received|delivered-to|message-id|mime-version|from|to|subject|date):"
)


def is_mbox(start: bytes) -> bool:
    first, _, rest = start.removeprefix(_BOM).lstrip().partition(b"\n")
    return first.startswith(b"From ") and bool(_HEADER.match(rest))


def split_mbox(stream: IO[bytes]) -> Iterator[bytes]:
    """Give each message, cut a little past the limit.

    Python's `mailbox` would split at "From the desk of", which many exporters leave unquoted.
    """
    lines: list[bytes] = []
    size = 0
    first = stream.readline(LARGEST_MESSAGE).removeprefix(_BOM)
    others = iter(partial(stream.readline, LARGEST_MESSAGE), b"")
    for line, following in pairwise(chain([first], others, [b""])):
        if lines and line.startswith(b"From ") and _is_separator(line, following):
            yield _QUOTED_FROM.sub(rb"\1", b"".join(lines))
            lines, size = [], 0
        if size <= LARGEST_MESSAGE and (lines or line.strip()):
            lines.append(line)
            size += len(line)
    if lines:
        yield _QUOTED_FROM.sub(rb"\1", b"".join(lines))


def _is_separator(line: bytes, following: bytes) -> bool:
    if _DATED.match(line):
        return bool(_HEADER.match(following))
    return bool(_UNDATED.match(line[:1000]) and _MAIL_HEADER.match(following))
