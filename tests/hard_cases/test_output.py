"""Text that a spreadsheet, a page or a query might run."""

import json

import openpyxl
import pytest

from fraudlang.io.reading.tables import open_table
from tests.hard_cases.commands import each
from tests.hard_cases.running import run
from tests.hard_cases.samples import EVENTS, KNOWN, PAYMENTS, PEOPLE
from tests.listings import parse_csv

FORMULAS = ["=1+1", "+A1", "-A1", "@SUM(A1)"]
IDS = [*FORMULAS, "007", "</script><b>", "'; DROP TABLE runs; --"]


def with_ids(table):
    return table[: len(IDS)].assign(**{"name" if "name" in table else "id": IDS})


def assert_inert(folder, write):
    """`write` makes a table whose first column holds the ids."""
    write(folder / "a.xlsx")
    cells = openpyxl.load_workbook(folder / "a.xlsx").active["A"][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [(id, "s") for id in IDS]
    write(folder / "a.csv")
    found = [next(iter(row.values())) for row in parse_csv((folder / "a.csv").read_text("utf-8"))]
    assert found == [f"'{id}" if id in FORMULAS else id for id in IDS]


@each("score", "link", "link questioned", "enron score", "transactions score")
def test_ids_stay_text_in_spreadsheets(command, tmp_path):
    table = with_ids(KNOWN if command.name == "link questioned" else command.sample)
    assert_inert(tmp_path, lambda output: command(table, "--output", output))


@each("score")
def test_stored_text_stays_text_in_queries_and_their_output(command, tmp_path):
    command(with_ids(EVENTS).assign(note=range(len(IDS))))
    query = "select event_id from events order by fields ->> 'note'"
    assert_inert(tmp_path, lambda output: run("sql", query, "--output", output))
    found = parse_csv(run("sql", "event_evidence", "--set", f"event_id={IDS[-1]}").stdout)
    assert {row["event_id"] for row in found} == {IDS[-1]}


@pytest.mark.parametrize("extension", ["csv", "json", "parquet", "xlsx"])
def test_a_querys_nan_is_an_empty_cell_and_columns_of_one_name_are_kept(
    shared_server, tmp_path, extension
):
    query = "select 'NaN'::float as score, 'NaN'::numeric as sum, 1 as id, 2 as id"
    run("sql", query, "--output", file := tmp_path / f"a.{extension}")
    with open_table(file) as table:
        (row,) = table.rows()
    assert list(row.values.values()) == ["", "", "1", "2"]


@pytest.mark.parametrize(
    ("kind", "table"),
    [("text", EVENTS), ("enron", PEOPLE), ("transactions", PAYMENTS)],
    ids=["text", "enron", "transactions"],
)
def test_a_report_holds_no_markup_from_the_data(store, models, tmp_path, kind, table):
    model, group = models(kind), [kind] * (kind != "text")
    with_ids(table).assign(note="</script><b>").to_csv(tmp_path / "a.csv", index=False)
    run(*group, "score", tmp_path / "a.csv", "--model", model)
    run("report", "--model", model, "--output", tmp_path / "a.html")
    page = (tmp_path / "a.html").read_text("utf-8")
    assert "</script><b>" not in page
    data = page.partition('type="application/json"')[2].partition(">")[2].partition("</script>")[0]
    assert {item["id"] for item in json.loads(data)["items"]} == set(IDS)
