"""Cut a CSV file between rows, though its cells hold line breaks.

Spark's own reader cannot split such a file, and would read its cells by other rules.
"""

import codecs
import io
import re
from collections.abc import Iterator
from typing import NamedTuple

from fraudlang.engines.spark.files import File
from fraudlang.io.reading.exports import export_reader
from fraudlang.io.reading.separators import Layout, find_layout

_HEAD = 2**18
_LONGEST_ROW = 2**27
# In these, a byte that looks like a quote or a line break is one.
_PLAIN_ENCODINGS = re.compile(r"utf-8|ascii|cp125\d|iso8859-\d+")


class Span(NamedTuple):
    start: int  # in bytes
    end: int
    layout: Layout  # whose `lines_before_data` counts the lines before `start`


def cut(file: File, size: int, encoding: str | None, header: bool | None = None) -> list[Span]:
    """Cut a file into spans of about `size` bytes, or none if it must be read from its start."""
    if file.size <= size or not file.name.lower().endswith((".csv", ".tsv")):
        return []
    with file.open() as stream:
        if not (found := _header(stream.read(_HEAD), encoding or "utf-8", header)):
            return []
        start, layout = found
        stream.seek(start)
        blocks = (stream.read(size) for _ in range((file.size - start - 1) // size))
        spans = []
        for length, lines in _whole_rows(blocks, layout.separator):
            spans.append(Span(start, start + length, layout))
            start += length
            layout = layout._replace(lines_before_data=layout.lines_before_data + lines)
    return [*spans, Span(start, file.size, layout)]


def _header(head: bytes, encoding: str, header: bool | None) -> tuple[int, Layout] | None:
    """Find where the rows start, and their layout. None unless the file is plainly CSV."""
    try:
        if not _PLAIN_ENCODINGS.fullmatch(codecs.lookup(encoding).name):
            return None
        text = head[: head.rfind(b"\n") + 1].decode(encoding)
    except LookupError, UnicodeError:
        return None
    mark = "\ufeff" * text.startswith("\ufeff")
    lines = io.StringIO(text.removeprefix(mark), newline="").readlines(_HEAD // 2)
    if not lines or "\0" in lines[0] or text.lstrip(f"{mark} \r\n").startswith(("{", "[", "<")):
        return None
    if export_reader(text.removeprefix(mark)):
        return None
    layout = find_layout(lines, header)
    if not layout or layout.spaced or not layout.separator.isascii():
        return None
    if any("\n" in name for name in layout.header):
        return None
    return len((mark + "".join(lines[: layout.lines_before_data])).encode(encoding)), layout


def _whole_rows(blocks: Iterator[bytes], separator: str) -> Iterator[tuple[int, int]]:
    """Yield the number of bytes and of lines in each run of whole rows."""
    edge = rf"{re.escape(separator)}\r\n"
    # Only a quote at the start of a cell opens it. One that is still open takes all that is left.
    quoted = rf'(?<![^{edge}])"[^"]*+(?>""[^"]*+)*+(?:"(?=[{edge}])|"?\Z)'
    rows = re.compile(rf'(?:(?:[^"\n]++|{quoted}|")*+\n)*+'.encode())
    held = b""
    for block in blocks:
        held += block
        found = rows.match(held) if b'"' in held else None
        if end := found.end() if found else held.rfind(b"\n") + 1:
            done, held = held[:end], held[end:]
            lone_returns = done.count(b"\r") - done.count(b"\r\n") if b"\r" in done else 0
            yield end, done.count(b"\n") + lone_returns
        elif len(held) > _LONGEST_ROW:
            return
