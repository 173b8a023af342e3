import json
from dataclasses import asdict
from datetime import UTC, date, datetime
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fraudlang import FraudlangError
from fraudlang.io.reading.formats import ColumnFormat

NAN = float("nan")


def moment(*parts):
    return datetime(*parts, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.234,56", "7,5", "", "1.200"], [1234.56, 7.5, NAN, 1200]),
        (["$1,200", "(300)", "($4)", "-$5", "$(6)", "7-"], [1200, -300, -4, -5, -6, -7]),
        (["1e+05", " 2 ", "NA", "-.5", "+3"], [1e5, 2, NAN, -0.5, 3]),
        (["1.200 €", "850 EUR"], [1200, 850]),
        (["1 234,5", "−2"], [1234.5, -2]),
        (["1,200", "850"], [1200, 850]),
        (["1.234", "5.678"], [1.234, 5.678]),
        (["12,34,567.5", "1'000", "12.5%"], [1234567.5, 1000, 0.125]),
        (["2024-03-04", "2024-03-04T01:02:03"], [moment(2024, 3, 4), moment(2024, 3, 4, 1, 2, 3)]),
        (["2024-03-04 01:00+01:00", "2024/3/5"], [moment(2024, 3, 4), moment(2024, 3, 5)]),
        (["03/04/2024", "13/04/24 9:30"], [moment(2024, 4, 3), moment(2024, 4, 13, 9, 30)]),
        (["03/04/2024 12:05 AM", "4/13/2024"], [moment(2024, 3, 4, 0, 5), moment(2024, 4, 13)]),
        (["03.04.2024", "null"], [moment(2024, 4, 3), NAN]),
        (["Mon, 4 Mar 2024 02:00:00 +0200", "March 4, 2024"], [moment(2024, 3, 4)] * 2),
        (pa.array([0.1, None], pa.float32()), [0.1, NAN]),
        (pa.array([Decimal("1.10")]), [1.1]),
        (pa.chunked_array([[1], [None]]), [1, NAN]),
        (pa.array([date(2024, 3, 4), None]), [moment(2024, 3, 4), NAN]),
    ],
)
def test_cells_are_read_by_a_format_that_survives_json(cells, expected):
    saved = json.dumps(asdict(ColumnFormat.infer("x", cells)))
    remembered = ColumnFormat(**json.loads(saved))
    np.testing.assert_array_equal(remembered.numbers(cells), expected)
    assert not remembered.unreadable(cells).any()


@pytest.mark.parametrize(
    "cells", [["007", "12"], ["4111111111111111"], ["a", "1"], ["", ""], [], ["12-03-04"], ["true"]]
)
def test_codes_and_words_are_categories(cells):
    assert ColumnFormat.infer("x", cells).kind == "category"


@pytest.mark.parametrize(
    "cells",
    [
        ["1,234", "5,678"],
        ["1.200", "850"],
        ["1,5", "1.5"],
        ["$5", "€5"],
        ["03/04/2024", "05/06/2024"],
        ["13/04/2024", "04/13/2024", "03/04/2024"],
    ],
)
def test_real_ambiguity_names_the_column(cells):
    with pytest.raises(FraudlangError, match="'paid'"):
        ColumnFormat.infer("paid", cells)


def test_a_hint_settles_only_what_is_open():
    assert ColumnFormat.infer("x", ["1,234"], decimal=",").numbers(["1,234"]) == 1.234
    assert ColumnFormat.infer("x", ["1.5"], decimal=",").decimal == "."
    assert ColumnFormat.infer("x", ["03/04/2024"], day_first=False).day_first is False


@pytest.mark.parametrize(
    ("trained_on", "cells"),
    [
        (["1.5"], ["abc", "inf", "(3", "--3", "1e999", "2024-03-04"]),
        (["1,5"], ["1.2.3,4,5"]),
        (["$5"], ["€5"]),
        (["2024-03-04"], ["03/04/2024", "2024-02-30", "2024-03-04 25:00", "17", "20241304"]),
    ],
)
def test_another_format_is_unreadable_rather_than_wrong(trained_on, cells):
    remembered = ColumnFormat.infer("x", trained_on)
    for cell in cells:
        assert np.isnan(remembered.numbers([cell, ""])).all(), cell
        assert remembered.unreadable([cell, ""]).tolist() == [True, False], cell


AMOUNTS = st.text("0125.,-+e ", max_size=7) | st.sampled_from(
    ["1.250", "12,50", "1,250", "1.234.567", "$5", "inf", "nan", "0x1", "1e999", "+.5", "5.", "1d2"]
)
ISO_DATES = st.from_regex(
    r"(0000|1969|2024|9999)-0[23]-[012][19]"
    r"([T ][012]3(:?59(:?[056]0(\.[0-9]{1,7})?)?)?(Z|[-+][02]3(:?30)?)?)?",
    fullmatch=True,
)
DATES = ISO_DATES | st.sampled_from(["03/04/2024", "13/04/2024", "04/13/2024", "3.4.2024", "", "x"])


def assert_cells_are_read_alone(column, cells):
    together = column.read(cells)
    alone = map(np.concatenate, zip(*(column.read([cell]) for cell in cells), strict=True))
    for found, expected in zip(together, alone, strict=True):
        np.testing.assert_array_equal(found, expected, str(cells))


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(AMOUNTS, min_size=2, max_size=6), st.sampled_from([".", ",", ""]))
def test_a_number_does_not_depend_on_its_batch(cells, decimal):
    assert_cells_are_read_alone(ColumnFormat("x", "number", decimal), cells)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(DATES, min_size=2, max_size=6), st.sampled_from([None, True, False]))
def test_a_date_does_not_depend_on_its_batch(cells, day_first):
    assert_cells_are_read_alone(ColumnFormat("x", "date", day_first=day_first), cells)


@pytest.mark.parametrize(("usual", "rare"), [("7", "12,50"), ("1.250", "12,50"), ("1,250", "1.5")])
def test_one_cell_of_a_long_column_settles_its_format(usual, rare):
    cells = [usual] * 100_001 + [rare]
    assert not ColumnFormat.infer("x", cells).unreadable(cells).any()


def test_a_rare_second_currency_is_found():
    with pytest.raises(FraudlangError, match="mixes currencies"):
        ColumnFormat.infer("x", ["$5"] * 100_001 + ["€5"])


def test_a_column_that_alternates_is_not_taken_for_numbers():
    assert ColumnFormat.infer("x", ["1.5", "a"] * 15_000).kind == "category"


def test_among_whole_numbers_either_mark_groups_thousands():
    found = ColumnFormat("x", "number", "").numbers(["1.234", "$1,234", "(12.000)", "1234.0", ""])
    np.testing.assert_array_equal(found, [1234, 1234, -12000, 1234, NAN])
