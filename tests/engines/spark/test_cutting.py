"""Pieces hold what the local reader reads. This needs no Java."""

from contextlib import ExitStack
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as some

from fraudlang.engines.spark.cutting import cut
from fraudlang.engines.spark.files import list_files
from fraudlang.engines.spark.pieces import Piece
from fraudlang.errors import FraudlangError
from fraudlang.io.reading.tables import open_table

CELLS = ["007", "", '5" nail', '"a\nb"', '"x,""y""\r\n,"', '"\n"', "é", '""', "a,b,c"]


def by_pieces(path, size, encoding=None):
    (file,) = list_files(path, ExitStack())
    pieces = [Piece(file, span, encoding, None).counted() for span in cut(file, size, encoding)]
    rows = []
    for piece in pieces:
        with piece.open() as table:
            rows += table.rows()
    return rows, pieces


def whole(path, encoding=None):
    with open_table(path, encoding=encoding) as table:
        return list(table.rows())


@given(
    some.lists(some.tuples(*[some.sampled_from(CELLS)] * 2), min_size=12, max_size=30),
    some.integers(3, 30),
    some.sampled_from(["\n", "\r\n"]),
    some.sampled_from(["", "\ufeff", "Export of May\n\n"]),
)
def test_any_cut_keeps_every_row_and_its_line_number(tmp_path_factory, rows, size, end, top):
    path = tmp_path_factory.getbasetemp() / "cut.csv"
    lines = ["id,text", "1,a", "2,b", *map(",".join, rows)]
    path.write_text(top + end.join(lines), "utf-8", newline="")
    found, pieces = by_pieces(path, size)
    assert pieces
    assert found == whole(path)
    assert sum(len(piece.rows) for piece in pieces) == len(found)


def test_windows_text_is_cut_and_utf16_is_not(tmp_path):
    text = "id;text\n" + "".join(f'{n};"café\n{n}"\n' for n in range(40))
    (path := tmp_path / "a.csv").write_text(text, "cp1252")
    rows, pieces = by_pieces(path, 50, "cp1252")
    assert len(pieces) > 5 and rows == whole(path, "cp1252")
    path.write_text(text, "utf-16")
    assert by_pieces(path, 50, "utf-16") == ([], [])


def test_an_open_quote_is_reported_at_its_line(tmp_path):
    (path := tmp_path / "a.csv").write_text("id,text\n" + "1,a\n" * 50 + '2,"b\n' + "3,c\n" * 50)
    with pytest.raises(FraudlangError, match="line 52 has a quote"):
        by_pieces(path, 40)


def test_a_file_that_executors_lack_or_that_changes_is_named(tmp_path):
    (path := tmp_path / "a.csv").write_text("id,text\n1,a\n")
    (file,) = list_files(path, ExitStack())
    piece = Piece(file, None, None, None)
    with pytest.raises(FraudlangError, match="An executor cannot find"):
        replace(piece, file=file._replace(path=f"{path}.gone")).counted()
    path.write_text("id,text\n1,a\n2,b\n")
    with pytest.raises(FraudlangError, match="a.csv changed"):
        piece.counted()
