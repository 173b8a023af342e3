import csv
import json
from datetime import UTC, datetime
from decimal import Decimal

import numpy as np
import openpyxl
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from fraudlang.errors import FraudlangError
from fraudlang.io.reading.tables import open_table
from fraudlang.io.writing import parquet, workbook
from fraudlang.io.writing.tables import open_output
from fraudlang.io.writing.terminal import printable

COLUMNS = {"id": str, "score": float, "flagged": bool}
FORMATS = [
    "csv",
    "tsv",
    "json",
    "jsonl",
    "parquet",
    "xlsx",
    "csv.gz",
    "tsv.bz2",
    "json.xz",
    "jsonl.zst",
]


def write(path, rows, columns=COLUMNS):
    with open_output(path, columns) as output:
        for row in rows:
            output.write([row])
    return path


def read(path):
    with open_table(path) as table:
        return [list(row.values.values()) for row in table.rows()]


@pytest.mark.parametrize("extension", FORMATS)
def test_rows_read_back(tmp_path, extension):
    rows = [("007", np.float64(0.25), np.True_), ('é,"\n', np.nan, None), ("x", None, False)]
    path = write(tmp_path / "new" / f"scores.{extension}", rows)
    assert read(path) == [["007", "0.25", "true"], ['é,"\n', "", ""], ["x", "", "false"]]
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("extension", FORMATS)
def test_a_failure_leaves_the_old_file(tmp_path, extension):
    path = write(tmp_path / f"scores.{extension}", [])
    before = path.read_bytes()
    with pytest.raises(ConnectionError), open_output(path, COLUMNS) as output:
        output.write([("1", 0.5, True)])
        raise ConnectionError
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])


def test_formulas_stay_text(tmp_path):
    texts = ["=1+1", "@x", "-2+3", "\tx", "-1.5", "{=A1}"]
    rows, columns = [[text] for text in texts], {"text": str}
    _, *written = csv.reader(write(tmp_path / "a.csv", rows, columns).read_text().splitlines())
    assert written == [["'=1+1"], ["'@x"], ["'-2+3"], ["'\tx"], ["-1.5"], ["{=A1}"]]
    assert read(write(tmp_path / "a.json", rows, columns)) == rows
    sheet = openpyxl.load_workbook(write(tmp_path / "a.xlsx", rows, columns)).active
    assert [(cell.value, cell.data_type) for cell in sheet["A"][1:]] == [(t, "s") for t in texts]


def test_values_from_sql(tmp_path):
    moment = datetime(2024, 3, 4, 5, tzinfo=UTC)
    columns = dict.fromkeys("abcde", object)
    rows = [(moment, Decimal("1.50"), [1, {"k": None}], b"\xff", None)]
    as_text = ["2024-03-04 05:00:00+00:00", "1.50", '[1, {"k": null}]', "\\xff", ""]
    assert read(write(tmp_path / "a.csv", rows, columns)) == [as_text]
    assert read(write(tmp_path / "a.xlsx", rows, columns))[0][:2] == [as_text[0], "1.5"]
    [record] = json.loads(write(tmp_path / "a.json", rows, columns).read_text())
    assert list(record.values()) == [as_text[0], 1.5, [1, {"k": None}], "\\xff", None]
    [record] = pq.read_table(write(tmp_path / "a.parquet", rows, columns)).to_pylist()
    assert list(record.values()) == [moment, 1.5, as_text[2], b"\xff", None]


def test_a_parquet_column_that_changes_type(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "_GROUP_BYTES", 1)
    assert read(write(tmp_path / "a.parquet", [[None], [2]], {"n": object})) == [[""], ["2"]]
    with pytest.raises(FraudlangError, match="Column 'n'"):
        write(tmp_path / "a.parquet", [[1], [2.5]], {"n": object})


def test_too_many_rows_for_excel(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "MOST_ROWS", 1)
    with pytest.raises(FraudlangError, match="An Excel sheet holds"):
        write(tmp_path / "a.xlsx", [[1], [2]], {"n": int})


@pytest.mark.parametrize("name", ["a.doc", "a", "a.xlsx.gz", "file/a.csv", "folder.csv"])
def test_bad_places_are_refused_on_opening(tmp_path, name):
    (tmp_path / "file").touch()
    (tmp_path / "folder.csv").mkdir()
    with pytest.raises(FraudlangError, match="Cannot"), open_output(tmp_path / name, COLUMNS):
        pytest.fail("The output was opened.")


def test_a_pipe_gets_csv(capsys):
    write(None, [("1", 1.0, True)])
    assert capsys.readouterr().out == "id,score,flagged\n1,1.0,true\n"


def test_a_terminal_gets_a_short_inert_table(capsys, monkeypatch):
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    write("-", [("[/bold]\x1b[2J", 0.5, True)] * 60)
    shown = capsys.readouterr()
    assert shown.out.count("[/bold]\ufffd[2J") == 50
    assert "first 50 of 60 rows" in shown.err


def test_printable_keeps_offsets():
    assert printable("a\x1b\r\n\x9b\u202e\ud83dé") == "a\ufffd \n\ufffd\ufffd\ufffdé"


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.lists(st.text() | st.text("'=-+@\t\r\n\"1a,", max_size=5), min_size=1, max_size=5),
    st.sampled_from(["csv", "tsv", "jsonl"]),
)
@example(["-Nx3k", "'-Nx3k", "''=", "'-5", "-5", "'", "'tis"], "csv")
def test_any_text_reads_back(tmp_path_factory, texts, extension):
    path = tmp_path_factory.getbasetemp() / f"written.{extension}"
    rows = [[text, "x", text] for text in texts]
    columns = dict.fromkeys(["id", "text", "-note"], str)
    assert read(write(path, rows, columns)) == rows
    with open_table(path) as table:
        assert table.whole().to_pylist() == [dict(zip(columns, row, strict=True)) for row in rows]
