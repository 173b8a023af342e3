"""One table, as different programs save it."""

import pickle
from itertools import cycle
from pathlib import Path

import pandas as pd
import pytest

from fraudlang.io.reading import memory
from tests.hard_cases.commands import NAMES, each
from tests.hard_cases.running import refusal, run
from tests.hard_cases.samples import KNOWN, QUESTIONED
from tests.listings import parse_csv


@each()
def test_a_spreadsheets_export_reads_as_the_clean_file(command, tmp_path):
    table = command.sample.rename(columns=lambda name: f" {name.upper().replace('_', ' ')} ")
    header, rows = table.to_csv(index=False, sep=";", lineterminator="\r\n").split("\r\n", 1)
    gap = ";" * (table.shape[1] - 1) + "\r\n"
    content = f"Export of March{gap}{gap}{header}\r\n{gap}{rows}\r\n{gap}"
    (tmp_path / "a.csv").write_bytes(content.encode("utf-8-sig"))
    assert repr(command(tmp_path / "a.csv")).lower() == repr(command.clean).lower()


@each()
def test_excels_encodings_are_asked_for_and_then_read(command, tmp_path):
    for encoding in ("cp1252", "utf-16"):
        command.sample.to_csv(file := tmp_path / "a.txt", index=False, sep="\t", encoding=encoding)
        message = refusal(command, file)
        assert "a.txt" in message and f"encoding {encoding}" in message
    option = "--known-encoding" if command.name == "link known" else "--encoding"
    assert command(file, option, "utf-16") == command.clean


@each("link known")
def test_the_known_file_has_an_encoding_and_a_sheet_of_its_own(command, tmp_path):
    link = ("link", command.saved(QUESTIONED, "new.csv"), "--known")
    KNOWN.to_csv(file := tmp_path / "known.csv", index=False, encoding="cp1252")
    assert "--known-encoding cp1252" in refusal(run, *link, file)
    assert parse_csv(run(*link, file, "--known-encoding", "cp1252").stdout) == command.clean
    with pd.ExcelWriter(file := tmp_path / "known.xlsx") as workbook:
        for name, rows in (("few", KNOWN[:2]), ("all", KNOWN)):
            rows.to_excel(workbook, sheet_name=name, index=False)
    assert "--known-sheet" in refusal(run, *link, file)
    assert parse_csv(run(*link, file, "--known-sheet", "all").stdout) == command.clean


@pytest.mark.parametrize(
    ("command", "shape"),
    list(zip(NAMES, cycle(["records", "lines", "columns"]))),
    indirect=["command"],
)
def test_json_with_nested_fields_reads_as_the_clean_file(command, tmp_path, shape):
    table = command.sample.assign(venue=[{"tickets": [{"text": "A"}]}] * len(command.sample))
    orient = "columns" if shape == "columns" else "records"
    table.to_json(tmp_path / "a.json", orient=orient, lines=shape == "lines")
    assert command(tmp_path / "a.json") == command.clean


@each("enron compare", "enron train", "enron score")
def test_a_pickle_with_windows_line_ends_is_the_same_table(command, tmp_path):
    rows = command.sample.drop(columns="note").set_index("name").to_dict("index")
    (tmp_path / "a.pkl").write_bytes(pickle.dumps(rows, 0).replace(b"\n", b"\r\n"))
    assert command(tmp_path / "a.pkl") == command.clean


@each()
def test_a_pickle_that_names_a_function_is_not_run(command, tmp_path):
    class Touches:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    (tmp_path / "a.pkl").write_bytes(pickle.dumps({"A": {"text": Touches()}}))
    assert "could run code" in refusal(command, tmp_path / "a.pkl")
    assert not (tmp_path / "ran").exists()


@each("train", "evaluate")
def test_a_row_that_cannot_be_learned_from_is_named(command):
    file = command.saved(command.sample.drop(columns="note")[1:-1], "a.csv")
    file.write_text(file.read_text("utf-8") + "x,Pay, or else,1\n", "utf-8")
    command(file)
    assert "left out: 1. The first: line 10 has 4 cells" in command.notes


@each("score", "parse", "transactions compare", "transactions train", "transactions score")
def test_spark_without_java_says_what_to_install(command, tmp_path, monkeypatch):
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    (line,) = refusal(command, command.sample, "--engine", "spark").splitlines()
    assert "Install Java" in line


@each("train", "evaluate", "link known", "enron train", "transactions compare")
def test_a_table_that_cannot_be_held_in_memory_is_refused(command, monkeypatch):
    monkeypatch.setattr(memory, "_ENOUGH_TO_JUDGE_BY", 1000)
    monkeypatch.setattr(memory, "_memory", lambda: 1000)
    assert "Use fewer rows" in refusal(command, pd.concat([command.sample] * 8))
