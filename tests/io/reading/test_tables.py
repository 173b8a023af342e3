import bz2
import csv
import gzip
import io
import json
import lzma
import os

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fraudlang.errors import FraudlangError
from fraudlang.io.reading import delimited, json_records, unpacking, workbook
from fraudlang.io.reading.tables import open_table
from tests.io.reading.files import excel, read, read_batches, zipped

CSV = 'id,text\n007,"Pay, now\nor ""never"""\n1e5,null\nNA,Café\n'
ROWS = [
    {"id": "007", "text": 'Pay, now\nor "never"'},
    {"id": "1e5", "text": "null"},
    {"id": "NA", "text": "Café"},
]


@pytest.mark.parametrize(
    "content",
    [
        CSV,
        "\ufeff" + CSV,
        CSV.rstrip(),
        "Listings, March\nExported by:,Ann\n,\n" + CSV,
        "Listings\n\n" + CSV + "\n,\n \n",
        CSV.replace("id,text", " id ,text "),
        'id, text\n007, "Pay, now\nor ""never"""\n1e5, null\nNA, Café\n',
        'sep=;\r\nid;text\r\n007;"Pay, now\nor ""never"""\r\n1e5;null\r\nNA;Café\r\n',
        *(f'id{s}text\r007{s}"Pay, now\nor ""never"""\r1e5{s}null\rNA{s}Café' for s in ";\t|"),
    ],
)
def test_csv_layouts_give_the_same_rows(save, content):
    assert read(save(content)) == read_batches(save(content)) == ROWS


@pytest.mark.parametrize(
    "compress",
    [gzip.compress, bz2.compress, lzma.compress, zipped, lambda b: pa.compress(b, "zstd", True)],
)
def test_every_format_may_be_compressed(save, compress):
    frame = pd.DataFrame(ROWS)
    for data in (
        CSV.encode(),
        frame.to_json(orient="records", lines=True).encode(),
        frame.to_parquet(),
        excel(events=[["id", "text"], *frame.values.tolist()]),
    ):
        assert read(save(compress(data), "download")) == ROWS


def test_standard_input_and_pipes(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(CSV.encode()))))
    with open_table("-") as table:
        assert (table.name, [row.values for row in table.rows()]) == ("stdin", ROWS)
        assert table.fraction_read() == 1
    reader, writer = os.pipe()
    os.write(writer, CSV.encode())
    os.close(writer)
    assert read(f"/dev/fd/{reader}") == ROWS
    os.close(reader)


@pytest.mark.parametrize("name", ["text", "blurb"])
def test_one_column_keeps_its_commas(save, name):
    texts = ["Hello, friend", "Dear sir; pay, now", '"Great" hotel', "Call 1, 2, 3"]
    assert read(save("\n".join([name, *texts]))) == [{name: text} for text in texts]


def test_headers_are_made_distinct(save):
    with open_table(save(",text,text,text_2\n")) as table:
        assert table.columns == ["column_1", "text", "text_3", "text_2"]
        assert list(table.rows()) == []


@pytest.mark.parametrize("header", ["step,amount", "Step:,Amount:", "# step,amount"])
def test_a_header_needs_no_usual_name(save, header):
    rows = read(save(f"Payments\n{header}\n1,2.5\n2,4\n"))
    assert rows[0] == dict(zip(header.split(","), ["1", "2.5"], strict=True))


def test_short_rows_are_padded_and_long_rows_reported(save):
    path = save("id,text,label\n1,a\n2,b,c,1\n3,d,0,,\n")
    with open_table(path) as table:
        short, long, padded = table.rows()
    assert short == ({"id": "1", "text": "a", "label": ""}, None)
    assert long.problem.startswith("line 3 has 4 cells")
    assert padded == ({"id": "3", "text": "d", "label": "0"}, None)
    with pytest.raises(FraudlangError, match="line 3 has 4 cells"):
        read_batches(path)


@pytest.mark.parametrize("reader", [read, read_batches])
@pytest.mark.parametrize("rest", ["3,c\n", '3,"c"\n4,d\n'])
def test_an_unclosed_quote_is_refused(save, reader, rest):
    with pytest.raises(FraudlangError, match="line 4 has a quote"):
        reader(save('id,text\n1,"a\nb"\n2,"open\n' + rest))


def test_quotes_are_text_in_an_unquoted_tsv(save):
    rows = read(save('id\ttext\n1\t"Free\n2\t"Hi" she said\n3\tok\n'))
    assert [row["text"] for row in rows] == ['"Free', '"Hi" she said', "ok"]


def test_huge_cells_and_nul(save):
    text = "a\0\n" * 100 + "b" * 5_000_000
    path = save(f'id,text\n1,"{text}"\n2,c\n')
    assert read(path) == read_batches(path) == [{"id": "1", "text": text}, {"id": "2", "text": "c"}]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_other_encodings_need_naming(save, encoding):
    path = save(CSV.replace("é", "é" if encoding == "cp1252" else "e").encode(encoding))
    with pytest.raises(FraudlangError, match=f"encoding='{encoding}"):
        read(path)
    assert read(path, encoding=encoding)[0] == ROWS[0]


@pytest.mark.parametrize("orient", ["records", "columns", "index", "split", "table"])
def test_pandas_json(save, orient):
    rows = read(save(pd.DataFrame(ROWS).to_json(orient=orient), "events.json"))
    assert [{"id": row["id"], "text": row["text"]} for row in rows] == ROWS


@pytest.mark.parametrize(
    "document",
    [
        {"count": 3, "description": "export", "errors": [], "events": ROWS},
        {"data": {"events": ROWS}},
        {key: [row[key] for row in ROWS] for key in ROWS[0]},
        [["id", "text"], *(list(row.values()) for row in ROWS)],
    ],
)
def test_other_json_shapes(save, document):
    assert read(save(json.dumps(document, indent=1), "events.json")) == ROWS


def test_json_cells_stay_as_written(save):
    event = '{"id": 1e5, "text": "\\ud83d!", "tickets": [{"cost": 1.50}], "paid": true, "x": null}'
    assert read(save(event, "event.json")) == [
        {"id": "1e5", "text": "\ufffd!", "tickets": '[{"cost": 1.50}]', "paid": "true", "x": ""}
    ]


def test_json_lines_keep_late_keys_and_broken_lines(save):
    content = '{"id": 1}\n' * 5000 + '{"id": 2\n{"id": 3, "text": "late"}\n'
    with open_table(save(content, "events.jsonl")) as table:
        *_, broken, last = table.rows()
    assert broken.problem == "line 5,001 is not a complete JSON object"
    assert last == ({"id": "3", "text": "late"}, None)


@pytest.mark.parametrize("depth", [2000, 100_000])
def test_a_line_nested_too_deeply_spoils_only_its_row(save, depth):
    content = '{"id": 1, "tags": ' + "[" * depth + "]" * depth + '}\n{"id": 2}\n'
    with open_table(save(content, "events.jsonl")) as table:
        deep, plain = table.rows()
    assert deep.problem.startswith("line 1 is nested too deeply")
    assert (plain.values["id"], plain.problem) == ("2", None)


def test_an_oversized_first_row_is_not_called_damaged(save):
    with pytest.raises(FraudlangError, match="first rows is over 64 MB"):
        read(save("id,text\n1," + "a" * (2**26 + 1)))


def test_a_compressed_file_that_must_be_copied_has_a_limit(save, monkeypatch):
    monkeypatch.setattr(unpacking, "_LARGEST_COPY", 10)
    with pytest.raises(FraudlangError, match="Unpack it first"):
        read(save(gzip.compress(pd.DataFrame(ROWS).to_parquet())))


def test_parquet_is_typed_in_batches_and_text_in_rows(tmp_path):
    path = tmp_path / "events.parquet"
    columns = {"id": [7.0, None], "rate": pa.array([0.1, 2], pa.float32()), "tags": [["a"], None]}
    pq.write_table(pa.table(columns), path)
    assert read(path) == [
        {"id": "7", "rate": "0.1", "tags": '["a"]'},
        {"id": "", "rate": "2", "tags": ""},
    ]
    assert read_batches(path)[0]["id"] == 7.0


def test_workbook_sheets(save):
    events = [["March"], [], ["id", "text"], [7.0, "a"], [], ["007", True]]
    path = save(excel(notes=[["Read me"]], events=events), "events.xlsx")
    assert read(path) == [{"id": "7", "text": "a"}, {"id": "007", "text": "true"}]
    path = save(excel(march=events, april=[["id", "text"], [8, "b"]]), "events.xlsx")
    assert read(path, sheet="April") == [{"id": "8", "text": "b"}]
    with pytest.raises(FraudlangError, match="sheet='march'"):
        read(path)


def test_formats_read_whole_have_a_limit(save, monkeypatch):
    monkeypatch.setattr(json_records, "LARGEST_DOCUMENT", 10)
    monkeypatch.setattr(workbook, "LARGEST_WORKBOOK", 10)
    with pytest.raises(FraudlangError, match="JSON Lines"):
        read(save(json.dumps(ROWS), "events.json"))
    with pytest.raises(FraudlangError, match="Save the sheet as CSV"):
        read(save(excel(), "events.xlsx"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n \n", "is empty"),
        ('id,"text\n1,a\n2,b\n', "quote in the header"),
        ('[{"id": 1},\n{"id": ', "line 2"),
        ("[" * 100_000, "nested too deeply"),
        (gzip.compress(CSV.encode())[:-9], "cut short"),
        (b"PAR1\x15\x04 and no more", "as Parquet"),
        (zipped("a", ["a.csv", "b.csv"]), "holds 2 files"),
        (zipped("a", ["xl/workbook.xml"]), "as a workbook"),
        (pa.compress(CSV.encode(), "zstd", True)[:-9], "cut short"),
        (b"\x28\xb5\x2f\xfd and no more", "damaged"),
        ("id,text" + ",a" * 16_383, "over 16,384 columns"),
        (json.dumps([{n: 1} for n in range(16_385)]), "over 16,384 columns"),
    ],
    ids=range(13),
)
def test_unreadable_files_get_a_message(save, content, message):
    with pytest.raises(FraudlangError, match=message):
        read(save(content))


def test_a_missing_file_gets_a_message(tmp_path):
    with pytest.raises(FraudlangError, match="There is no file"):
        read(tmp_path / "absent.csv")


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.text('a é,;"\n\r\0\\'), max_size=12), st.sampled_from(",;\t|"))
def test_any_csv_reads_back_across_block_boundaries(tmp_path_factory, texts, separator):
    rows = [{"id": str(number), "text": text} for number, text in enumerate(texts)]
    path = tmp_path_factory.getbasetemp() / "round-trip.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, ["id", "text"], delimiter=separator)
        writer.writeheader()
        writer.writerows(rows)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "BATCH_BYTES", 20)
        patch.setattr(delimited, "_SAMPLE_CHARACTERS", 20)
        assert read(path) == read_batches(path) == rows
