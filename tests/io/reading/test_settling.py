import gzip
import io
from dataclasses import replace

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fraudlang.io.reading import json_records, settling, workbook
from fraudlang.io.reading.formats import ColumnFormat
from fraudlang.io.reading.settling import settle_formats
from fraudlang.io.reading.tables import open_table

POINT, COMMA = ColumnFormat("x", "number", "."), ColumnFormat("x", "number", ",")
NO_ORDER, DAY, MONTH = (ColumnFormat("x", "date", day_first=it) for it in (None, True, False))


def settle(column, cells, size=None):
    return settle_formats([column], pa.table({"X ": cells}).to_batches(size))[0]


@pytest.mark.parametrize(
    ("trained", "cells", "expected"),
    [
        (POINT, ["1.234,50", "12,5", "2.000"], COMMA),
        (COMMA, ["1,250", " $3.5 "], POINT),
        (POINT, ["1.250", "abc", "7"], POINT),
        (POINT, ["12,5"] + ["1.5"] * 30, POINT),
        (POINT, ["12,5"] + ["7"] * 5000 + ["1.5"] * 2, POINT),
        (POINT, ["1.5"] + ["12,5"] * 5, COMMA),
        (POINT, ["7"] * 5000 + ["1.250", "12,5"], COMMA),
        (COMMA, [1.234], POINT),
        (DAY, ["04/12/2024", "04/13/2024"], MONTH),
        (NO_ORDER, ["04/12/2024", "Sat, 13/04/2024"], DAY),
        (NO_ORDER, ["04/12/2024"], NO_ORDER),
        (NO_ORDER, ["04.12.2024"], DAY),
        (DAY, ["04/13/2024"] + ["13/04/2024"] * 5, DAY),
    ],
)
def test_most_deciding_cells_win(trained, cells, expected):
    assert settle(trained, cells) == expected


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.sampled_from(["1.5", "1,5", "1.250", ""]), max_size=30), st.integers(1, 9))
def test_the_cut_into_batches_decides_nothing(cells, size):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(settling, "_FIRST_ROWS", 4)
        patch.setattr(settling, "_SAFE_LEAD", 2)
        assert settle(POINT, cells, size) == settle(POINT, cells)


def test_reading_stops_when_nothing_is_in_doubt():
    passed_over = ColumnFormat("absent", "date"), ColumnFormat("kind", "category")
    batches = iter([pa.record_batch({"x": ["1,5"] * 500, "kind": ["1,5"] * 500})] * 10)
    assert settle_formats(passed_over[1:], batches) == passed_over[1:]
    assert settle_formats([POINT, *passed_over], batches) == (COMMA, *passed_over)
    assert len(list(batches)) == 8


@pytest.mark.parametrize("place", [0, -1])
def test_one_deciding_cell_in_a_long_pipe(monkeypatch, place):
    lines = ["1.250;03/04/2024\n"] * 300_000
    lines[place] = "12,50;13/04/2024\n"
    data = gzip.compress("".join(["x;day\n", *lines]).encode(), 1)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
    with open_table("-") as table:
        amounts, days = table.settle([POINT, replace(MONTH, name="day")])
        read = amounts.numbers(table.whole()["x"])
    assert (len(read), read[1], read[place], days.day_first) == (300_000, 1250, 12.5, True)


WRITERS = {
    "csv": lambda frame, path: path.write_text("Title\n\n" + frame.to_csv(index=False), "utf-16"),
    "json": lambda frame, path: frame.to_json(path, orient="records"),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
}


@pytest.mark.parametrize("extension", [*WRITERS, "frame", "dicts"])
def test_every_row_is_still_read_and_nothing_is_parsed_whole_twice(
    tmp_path, monkeypatch, extension
):
    frame = pd.DataFrame({"id": list(map(str, range(1200))), "x": "12,5"})
    rows = frame.to_dict("records")
    source = {"frame": frame, "dicts": rows}.get(extension, tmp_path / f"a.{extension}")
    if extension in WRITERS:
        WRITERS[extension](frame, source)
    for read in (lambda t: [row.values for row in t.rows()], lambda t: t.whole().to_pylist()):
        with (
            open_table(source, encoding="utf-16" if extension == "csv" else None) as table,
            monkeypatch.context() as patch,
        ):
            patch.delattr(json_records, "_parse_document")
            patch.delattr(workbook, "_read_sheet")
            assert table.settle([POINT]) == (COMMA,)
            assert read(table) == rows
            assert table.fraction_read() == 1


def test_mail_is_still_read(tmp_path):
    (tmp_path / "a.eml").write_text("From: a@x.example\nSubject: 12,5\n\nHello")
    for source in (tmp_path, tmp_path / "a.eml"):
        with open_table(source) as table:
            assert table.settle([replace(POINT, name="subject")])[0].decimal == ","
            assert [row.values["subject"] for row in table.rows()] == ["12,5"]


def test_a_broken_row_has_no_vote_and_is_still_reported(tmp_path):
    (path := tmp_path / "a.csv").write_text("id;x\n1;1.250\n2;12,5;3\n3;7\n")
    with open_table(path) as table:
        assert table.settle([POINT]) == (POINT,)
        assert [row.problem for row in table.rows()][1].startswith("line 3 has")
