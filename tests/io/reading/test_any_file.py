"""Whatever a file holds, its rows come back or it is refused, and soon."""

import csv
import gzip
import io
import json
import random
import time
import tracemalloc
from contextlib import suppress

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fraudlang.errors import FraudlangError
from fraudlang.io.reading.tables import open_table
from fraudlang.models.transactions.choices import Choices
from fraudlang.models.transactions.labelled import Labelled
from tests.io.reading.files import excel, read, read_batches

PIECES = [
    "Pay now",
    "é",
    "😆",
    ",",
    ";",
    "\t",
    '"',
    "\n",
    " ",
    "007",
    "1.5",
    "spam",
    "<b>",
    "\\",
    "{",
]


def as_csv(rows, separator=","):
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(rows)
    return text.getvalue().encode()


def as_parquet(table, **options):
    pq.write_table(table, data := io.BytesIO(), **options)
    return data.getvalue()


WRITERS = {
    "a.csv": lambda rows: as_csv([rows[0], *(row.values() for row in rows)]),
    "a.tsv": lambda rows: as_csv([rows[0], *(row.values() for row in rows)], "\t"),
    "a.json": lambda rows: json.dumps(rows).encode(),
    "a.jsonl": lambda rows: "\n".join(map(json.dumps, rows)).encode(),
    "a.json.gz": lambda rows: gzip.compress(json.dumps(rows).encode(), mtime=0),
    "a.parquet": lambda rows: as_parquet(pa.Table.from_pylist(rows)),
    "a.xlsx": lambda rows: excel(one=[list(rows[0]), *(list(row.values()) for row in rows)]),
}
EXPORTS = [
    b"__label__spam Win now\n__label__ham See you\n",
    b"04/03/2024, 09:30 - Sam: Win\nnow\n04/03/2024, 09:31 - Ann: No\n",
    b"<?xml version='1.0'?>\n<smses>\n<sms address='1' body='Win &#55357;&#56838;'/>\n</smses>",
    b"@relation r\n@attribute text string\n@attribute class {0,1}\n@data\n'a, b',1\nc,0\n",
]


def some_rows(draw):
    def cell():
        return "x" + "".join(draw.choices(PIECES, k=draw.randrange(5))) + "x"

    return [{"id": str(n), "text": cell(), "note": cell()} for n in range(draw.randint(1, 6))]


def damaged(data, draw):
    at = draw.randrange(len(data))
    patch = draw.choice([b"", draw.randbytes(1), draw.choice(PIECES).encode()])
    return data[:at] + patch + data[at + draw.choice([0, 1, 1, 9, len(data)]) :]


@pytest.mark.parametrize("name", WRITERS)
def test_what_was_written_is_read(save, name):
    draw = random.Random(name)
    for _ in range(5 if name == "a.xlsx" else 30):
        rows = some_rows(draw)
        path = save(WRITERS[name](rows), name)
        assert read(path) == read_batches(path) == rows


@pytest.mark.parametrize("separator", ",;\t")
def test_without_a_header_every_row_is_read(save, separator):
    draw = random.Random(separator)
    for _ in range(30):
        rows = [[row["id"], row["text"], "2024-03-01"] for row in some_rows(draw) * 2]
        path = save(as_csv(rows, separator))
        assert [list(row.values()) for row in read(path, header=False)] == rows


@pytest.mark.parametrize("kind", [*WRITERS, *EXPORTS], ids=lambda kind: str(kind[:12]))
def test_a_damaged_file_is_read_alike_both_ways_or_refused(save, kind):
    draw = random.Random(kind)
    whole = WRITERS[kind](some_rows(draw)) if kind in WRITERS else kind
    for _ in range(60):
        path = save(damaged(whole, draw), kind if kind in WRITERS else "export")
        with suppress(FraudlangError), open_table(path) as table:
            count = len(list(table.rows()))
            assert count == sum(len(each.batch) for each in table.marked_batches())


def repeated_cell(nested=False):
    cells = pa.DictionaryArray.from_arrays(pa.array([0] * 10_000, pa.int32()), ["a" * 2**23])
    cells = pa.ListArray.from_arrays([0, 5000, 10_000], cells) if nested else cells
    return as_parquet(pa.table({"text": cells}), compression="zstd", store_schema=False)


def gzipped(start, piece):
    """Some gigabytes."""
    return gzip.compress(start) + gzip.compress(piece * (2**21 // len(piece))) * 1000


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("a.parquet", repeated_cell, "huge cell is repeated"),
        ("nested.parquet", lambda: repeated_cell(nested=True), "huge cell is repeated"),
        ("a.json", lambda: json.dumps([{n: 1} for n in range(9000)]), "9,000 different keys"),
        ("a.jsonl", lambda: "".join(f'{{"{n}": 1}}\n' for n in range(9000)), "different keys"),
        ("a.json.gz", lambda: gzipped(b"[", b"1,"), "bare numbers"),
        ("lines.json.gz", lambda: gzipped(b"[\n", b"1,\n"), "not a table"),
        ("wrapped.gz", lambda: gzipped(b'{"data": [', b"1.5, "), "bare numbers"),
        ("a.csv.gz", lambda: gzipped(b"id,text\n1,a\n", b"\n"), "blank lines"),
        ("blank.csv.gz", lambda: gzipped(b"", b"\r\n"), "blank lines"),
        ("a.jsonl.gz", lambda: gzipped(b'{"text": "a"}\n', b" \n"), "blank lines"),
        ("wide.csv", lambda: as_csv([[f"c{n}" for n in range(8000)], [1] * 8000]), "8,000 columns"),
    ],
)
def test_a_file_that_would_take_gigabytes_or_minutes_is_refused(save, name, make, cause):
    path = save(make(), name)
    tracemalloc.start()
    began = time.process_time()
    try:
        with pytest.raises(FraudlangError, match=cause):
            Labelled.read(path, Choices())
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert time.process_time() - began < 10
    assert peak < 2**27
