import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fraudlang.io.writing.tables import open_output

COLUMNS = {"text": str, "score": float, "flagged": bool, "count": int}
SCHEMA = pa.schema(zip(COLUMNS, ("string", "float64", "bool", "int64"), strict=True))
CELLS = (st.text("a1.é=+-@ ,'\"\t\r\n\0"), st.floats(), st.booleans(), st.integers(-(2**63), 2**62))


@pytest.mark.parametrize("extension", ["csv", "tsv", "jsonl", "parquet"])
@given(rows=st.lists(st.tuples(*(st.none() | cells for cells in CELLS)), max_size=6))
def test_a_batch_is_written_as_its_rows_are(tmp_path_factory, extension, rows):
    slow, quick = (tmp_path_factory.getbasetemp() / f"{n}.{extension}" for n in ("slow", "quick"))
    with open_output(slow, COLUMNS) as output:
        output.write(rows)
    with open_output(quick, COLUMNS) as output:
        named = [dict(zip(COLUMNS, row, strict=True)) for row in rows]
        batch = pa.RecordBatch.from_pylist(named, SCHEMA)
        output.write(rows[:1])
        output.write_batch(batch[1:])
    if extension == "parquet":
        assert pq.read_table(quick) == pq.read_table(slow)
    else:
        assert quick.read_bytes() == slow.read_bytes()
