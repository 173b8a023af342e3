import json
import subprocess
import sys
from datetime import UTC, date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from fraudlang.errors import FraudlangError
from fraudlang.io.reading.tables import is_path, open_table

TYPED = pd.DataFrame(
    {
        "text": ["007", None, "é"],
        "amount": [1.5, np.nan, 7.0],
        "rate": np.array([0.1, np.nan, 2], "float32"),
        "count": pd.array([2**62 + 1, None, 3], "Int64"),
        "paid": pd.array([True, None, False], "boolean"),
        "kind": pd.Categorical(["a", None, "a"]),
        "at": pd.to_datetime(["2024-03-04 09:30", None, "2024-07-01 00:00"]).tz_localize("CET"),
        "day": [date(2024, 3, 4), None, date(2024, 3, 5)],
        "price": [Decimal("1.50"), None, Decimal("2.25")],
    }
)


def read(source):
    with open_table(source) as table:
        return [row.values for row in table.rows()]


def whole(source):
    with open_table(source) as table:
        return table.whole()


def test_frames_and_arrow_read_as_their_parquet_file_does(tmp_path):
    TYPED.to_parquet(path := tmp_path / "a.parquet")
    arrow = pa.Table.from_pandas(TYPED)
    assert set(read(path)[1].values()) == {""}
    for source in (TYPED, arrow, arrow.to_batches()[0]):
        assert not is_path(source)
        assert read(source) == read(path)
        assert whole(source).to_pylist() == whole(path).to_pylist()
    assert is_path(path) and is_path("-")


def test_a_frames_own_scalars_read_the_same_in_dicts():
    rows = [{name: TYPED[name].iloc[row] for name in TYPED} for row in range(3)]
    assert read(rows) == read(TYPED)


def test_dicts_read_as_their_json_file_does(tmp_path):
    rows = [{"id": 2**70, "text": "\ud83d"}, {}, {"tags": [1, {"a": None}], 5: True, "id": 0.5}]
    (path := tmp_path / "a.json").write_text(json.dumps(rows))
    assert read(rows) == read(path)
    assert whole(rows) == whole(path)


@pytest.mark.parametrize(
    ("values", "texts"),
    [
        (pd.Series([1, "a", 2.5, True, pd.NA, pd.NaT]), ["1", "a", "2.5", "true", "", ""]),
        (pd.Series([1.5, True]), ["1.5", "true"]),
        (pd.Series([2**70, None, 1]), [str(2**70), "", "1"]),
        (pd.Series([2**60 + 1, 0.5], dtype=object), [str(2**60 + 1), "0.5"]),
        (pd.Series(["a\ud83d", None], dtype=object), ["a\ufffd", ""]),
        (pd.Series([date(2024, 3, 4), datetime(2024, 3, 4, 5, tzinfo=UTC)]),
         ["2024-03-04", "2024-03-04 05:00:00+00:00"]),
        (pd.Series([np.array([1, 2]), {"a": np.int64(1)}]), ["[1, 2]", '{"a": 1}']),
        (pd.Series([1, "a", None], dtype="category"), ["1", "a", ""]),
        (pd.cut(pd.Series([1, 9]), [0, 5]), ["(0, 5]", ""]),
        (pd.Series(pd.PeriodIndex(["2024-03", None], freq="M")), ["2024-03", ""]),
        (pd.Series(pd.arrays.SparseArray([1.5, np.nan])), ["1.5", ""]),
        (pd.Series([1j]), ["1j"]),
        (pd.Series([None, None]), ["", ""]),
    ],
)  # fmt: skip
def test_awkward_columns_keep_their_values(values, texts):
    frame = values.to_frame("x")
    before = frame.copy()
    assert [row["x"] for row in read(frame)] == texts
    assert len(whole(frame)) == len(texts)
    pd.testing.assert_frame_equal(frame, before)


def test_only_named_levels_of_the_index_are_columns():
    frame = pd.DataFrame({"id": [9, 8], "text": ["b", "a"]}, index=[5, 5])
    assert read(frame) == [{"id": "9", "text": "b"}, {"id": "8", "text": "a"}]
    assert read(frame.set_index("id")) == read(frame.set_index("id", append=True)) == read(frame)
    assert list(read(frame.set_index("id", drop=False))[0]) == ["id", "text", "id_2"]


def test_any_column_labels_become_distinct_names():
    labels = [0, "text", "text", None, ("amount", "sum"), ("id", "")]
    with open_table(pd.DataFrame([range(6)], columns=labels)) as table:
        assert table.columns == ["0", "text", "text_2", "column_4", "amount_sum", "id"]


def test_no_rows():
    with open_table(TYPED[:0]) as table:
        assert (table.name, table.columns) == ("the DataFrame", list(TYPED))
        assert list(table.batches()) == []
    assert read(TYPED[:0]) == []


def test_a_long_frame_comes_in_typed_batches_that_are_counted_once(monkeypatch):
    monkeypatch.setattr("fraudlang.io.reading.memory._memory", lambda: 2**27)
    frame = pd.DataFrame({"n": np.arange(2_000_000)})
    column = whole(frame)["n"]
    assert column.num_chunks > 1
    np.testing.assert_array_equal(column, frame["n"], strict=True)


@pytest.mark.parametrize(
    "source", [pd.Series(["a"]), ["a"], [{"text": "a"}, None], {"text": "a"}, None, b"a.csv"]
)
def test_other_values_are_told_what_to_give(source):
    with pytest.raises(FraudlangError, match="a list with a dict for each row"):
        open_table(source)


@pytest.mark.parametrize("source", [[], pd.DataFrame(index=[1]), pa.table({})])
def test_no_columns(source):
    with pytest.raises(FraudlangError, match="no columns"):
        open_table(source)


def test_dicts_need_no_large_library():
    code = (
        "import sys; from fraudlang.io.reading.tables import open_table;"
        "table = open_table([{'text': 'a', 'n': 1}]); table.settle([]); list(table.rows());"
        "sys.exit(bool({'pandas', 'pyarrow'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
