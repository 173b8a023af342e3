import pickle
from pathlib import Path

import pytest

from fraudlang import FraudlangError
from fraudlang.io.reading.tables import open_table

ROWS = {"A": {"pay": 10**12, "poi": True}, "É": {"pay": -1.5, "poi": False, "mail": None}}


def read(path, data):
    path.write_bytes(data)
    with open_table(path) as table:
        return [list(row.values.values()) for row in table.rows()]


@pytest.mark.parametrize("protocol", range(6))
def test_plain_data_is_read(tmp_path, protocol):
    rows = read(tmp_path / "rows", pickle.dumps(ROWS, protocol))
    assert rows == [["A", "1000000000000", "true", ""], ["É", "-1.5", "false", ""]]


@pytest.mark.parametrize("protocol", range(6))
def test_a_pickle_that_names_a_function_is_refused_unrun(tmp_path, protocol):
    class Touch:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    with pytest.raises(FraudlangError, match="not loaded"):
        read(tmp_path / "rows.pkl", pickle.dumps({"A": {"pay": Touch()}}, protocol))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("data", [pickle.dumps(ROWS)[:-9], pickle.dumps({"A": 1}), b"", b"a,b\n"])
def test_anything_else_is_explained(tmp_path, data):
    with pytest.raises(FraudlangError):
        read(tmp_path / "rows.pkl", data)
