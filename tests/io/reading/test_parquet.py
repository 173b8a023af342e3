import subprocess
import sys
from datetime import datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fraudlang.io.reading.tables import open_table
from tests.io.reading.files import read


def saved(tmp_path, columns, **options):
    pq.write_table(pa.table(columns), path := tmp_path / "a.parquet", **options)
    return path


def test_dates_past_the_year_9999(tmp_path):
    far = pa.array([0, 253_402_300_800_000], pa.timestamp("ms", "UTC"))
    days = pa.array([0, 2_932_897], pa.date32())
    nested = pa.ListArray.from_arrays([0, 1, 2], days)
    near, beyond = read(saved(tmp_path, {"at": far, "day": days, "days": nested}))
    assert near == {
        "at": "1970-01-01 00:00:00+00:00",
        "day": "1970-01-01",
        "days": '["1970-01-01"]',
    }
    assert all("10000-01-01" in cell for cell in beyond.values())


def test_int96_keeps_the_end_of_time(tmp_path):
    path = saved(
        tmp_path, {"until": [datetime(9999, 12, 31)]}, use_deprecated_int96_timestamps=True
    )
    assert read(path) == [{"until": "9999-12-31 00:00:00"}]


def test_nanoseconds_need_no_pandas(tmp_path):
    ticks = [1_000_000_001]
    at = pa.array(ticks, pa.timestamp("ns"))
    columns = {
        "clock": pa.array(ticks, pa.time64("ns")),
        "took": pa.array(ticks, pa.duration("ns")),
        "list": pa.ListArray.from_arrays([0, 1], at),
        "struct": pa.StructArray.from_arrays([at], ["at"]),
        "map": pa.MapArray.from_arrays([0, 1], ["at"], at),
    }
    script = (
        "import sys\n"
        "class NoPandas:\n"
        "    def find_spec(name, *others):\n"
        "        if name == 'pandas': raise ImportError\n"
        "sys.meta_path.insert(0, NoPandas)\n"
        "from fraudlang.io.reading.tables import open_table\n"
        "print(*next(open_table(sys.argv[1]).rows()).values.values(), sep='\\n')"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, saved(tmp_path, columns)])
    assert [b"0:00:01" in line for line in printed.splitlines()] == [True] * 5


@pytest.mark.parametrize(
    "options", [{}, {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}]
)
def test_a_long_text_that_repeats_comes_in_small_batches(tmp_path, options):
    texts = ["b" * 100_000] * 200 + ["a"]
    with open_table(saved(tmp_path, {"text": texts}, **options)) as table:
        batches = list(table.batches())
    assert max(batch.nbytes for batch in batches) < 2**23
    assert pa.Table.from_batches(batches)["text"].to_pylist() == texts
