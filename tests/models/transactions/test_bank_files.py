"""Amounts, dates and totals as banks and spreadsheets write them."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from fraudlang import transactions
from fraudlang.errors import FraudlangError
from fraudlang.io.reading.formats import ColumnFormat
from fraudlang.io.reading.totals import totals_rows
from fraudlang.models.transactions.choices import Choices
from fraudlang.models.transactions.labelled import Labelled

DRAW = np.random.default_rng(0)
WHEN = pd.Series(pd.date_range("2024-03-01 02:21", periods=300, freq="317min"))
PLAIN = pd.DataFrame(
    {
        "id": [f"T{n}" for n in range(300)],
        "date": WHEN.astype(str),
        "amount": DRAW.uniform(1, 500, 300).round(2),
        "shop": DRAW.choice(["Total", "Aldi"], 300),
        "is_fraud": (DRAW.random(300) < np.where(WHEN.dt.hour < 5, 0.6, 0.02)) * 1,
    }
)
SERIAL = (WHEN - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1)
APART = PLAIN.assign(date=WHEN.dt.strftime("%d/%m/%Y"), Time=WHEN.dt.strftime("%H:%M:%S"))


def learned(frame):
    data = Labelled.read(frame, Choices())
    rows = data.usable()
    return data.marks.times[rows].tolist(), data.prepare(rows).values[rows].tolist()


@pytest.mark.parametrize(
    "frame",
    [
        *(
            PLAIN.assign(date=WHEN.dt.strftime(form))
            for form in ("%d.%m.%y %H:%M", "%d-%m-%y %H:%M", "%Y%m%d%H%M%S", "%Y%m%dT%H%M%S")
        ),
        PLAIN.assign(date=WHEN.dt.strftime("%d%b%Y:%H:%M:%S").str.upper()),
        PLAIN.assign(amount=PLAIN.amount.map("{:.2f} S".format).str.replace(".", ",")),
        PLAIN.assign(date=SERIAL),
        PLAIN.assign(date=SERIAL.map("{:.10f}".format)),
        APART,
        APART.assign(Time=WHEN.dt.strftime("%I:%M %p")),
        APART.assign(Time=WHEN.dt.strftime("%H%M%S")),
        APART.assign(date=WHEN.dt.date, Time=WHEN.dt.time),
        PLAIN.assign(amount=PLAIN.amount.map("{:.2f} DR".format)),
        pd.concat([PLAIN, pd.DataFrame([{"id": "Total", "amount": 9e4, "is_fraud": 1}])]),
    ],
)
def test_each_form_is_learned_as_the_plain_one(frame):
    assert learned(frame) == learned(PLAIN)


@pytest.mark.parametrize("form", ["%d.%m.%y", "%Y%m%d"])
def test_days_are_dates_whatever_their_name(form):
    cells = WHEN.dt.strftime(form).tolist()
    seconds = (WHEN.dt.floor("D") - pd.Timestamp(0)).dt.total_seconds().tolist()
    assert ColumnFormat.infer("booked", cells).numbers(cells).tolist() == seconds


def test_debits_and_credits_are_learned_by_size_and_sign():
    sides = np.where(np.arange(300) % 3, " DR", " CR")
    values = np.array(learned(PLAIN.assign(amount=PLAIN.amount.astype(str) + sides))[1])
    assert np.delete(values, 1, axis=1).tolist() == learned(PLAIN)[1]
    assert values[:, 1].tolist() == (sides == " CR").tolist()


def test_a_credit_is_negative():
    cells = ["1,200.50 DR", "3.00Cr", "CR 4.00", "$5.00 Dr.", "6.00 C", "7.00"]
    assert ColumnFormat.infer("sum", cells).numbers(cells).tolist() == [1200.5, -3, -4, 5, -6, 7]


def test_german_and_dutch_sides_are_signs():
    cells = ["1.212,50 S", "3,00 H", "4,10H", "H 5,00", "6,00 Bij", "7,00 Af", "8,00+", "9,00 € S"]
    numbers = ColumnFormat.infer("Umsatz", cells).numbers(cells)
    assert numbers.tolist() == [1212.5, -3, -4.1, -5, -6, 7, 8, 9]
    for others in (["12 H", "24 H"], ["18+", "65+"], ["S 1", "S 2"]):
        assert ColumnFormat.infer("code", others).kind == "category"


@pytest.mark.parametrize("cell", ["04MAR2024", "4mar24", "4. März 2024", "March 4th, 2024"])
def test_months_by_name(cell):
    assert ColumnFormat.infer("booked", [cell]).numbers([cell]) == [1_709_510_400]


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (PLAIN.amount.map("{:.2f} Rs".format), "numbers"),
        (PLAIN.amount.astype(str).where(PLAIN.index % 4 > 0, "pending"), "numbers"),
        (WHEN.dt.strftime("%d juillet %Y"), "dates"),
        (WHEN.dt.strftime("%Y年%m月%d日"), "dates"),
        (PLAIN.index.map("{:04}".format), None),
        (PLAIN.index.map("B{}X".format), None),
        (PLAIN.index.map("{} High Street".format), None),
    ],
)
def test_a_column_that_is_nearly_numbers_or_dates_is_named(cells, kind, caplog):
    for category in ((), "other"):
        data = Labelled.read(PLAIN.assign(other=cells), Choices(category=category))
        data.prepare(data.usable())
    assert caplog.text.count(f"'other' looks like {kind or ''}") == bool(kind)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ({"amount": PLAIN.amount.map("{} bucks".format)}, "'amount' as the amount.*bucks"),
        ({"date": WHEN.dt.strftime("%d de %m de %Y")}, "'date' as the time"),
        ({"date": WHEN.dt.strftime("%y/%m/%d")}, "the day or the year"),
    ],
)
def test_an_unknown_form_is_refused_and_may_be_ignored(cells, cause):
    with pytest.raises(FraudlangError, match=cause):
        Labelled.read(PLAIN.assign(**cells), Choices())
    assert Labelled.read(PLAIN.assign(**cells), Choices(ignore=list(cells))).usable().size == 300


@pytest.mark.parametrize(
    ("last", "is_totals"),
    [
        (["Total", "", "", "9"], True),
        (["", "Grand total:", "", "$9.00"], True),
        (["", "", "", "6"], True),
        (["Closing balance", "", "EUR", "9"], True),
        (["", "", "", "9"], False),
        (["", "", "Total", "9"], False),
        (["4", "2024-03-04", "Total", "6"], False),
    ],
)
def test_totals_are_told_from_transactions(last, is_totals):
    rows = [*([n, "2024-03-01", "Aldi", n] for n in "123"), last]
    table = pa.table([*zip(*rows, strict=True)], names=["id", "date", "merchant", "amount"])
    assert totals_rows(table) == [3] * is_totals


@pytest.mark.parametrize(
    ("name", "last", "is_totals"),
    [
        ("details", ["Closing balance", "", "9"], True),
        ("details", ["Balance carried forward", "", "9"], True),
        ("details", ["Total", "6", ""], True),
        ("id", ["TOTAL", "70", ""], True),
        ("details", ["Total", "70", ""], False),
        ("details", ["TOTAL 4412 PARIS", "70", ""], False),
        ("ref", ["Balance transfer", "", "70"], False),
    ],
)
def test_totals_may_start_with_a_date(name, last, is_totals):
    rows = [*(["2024-03-01", "Aldi", n, ""] for n in "123"), ["2024-03-31", *last]]
    table = pa.table([*zip(*rows, strict=True)], names=["date", name, "debit", "credit"])
    assert totals_rows(table) == [3] * is_totals


def test_a_bank_file_is_learned_scored_and_learned_again(store, tmp_path):
    folder = tmp_path / "model"
    transactions.train(APART, folder)
    later = APART.tail(20).assign(id=lambda rows: rows.id + "b")
    plain = transactions.score(later, folder)
    serials = later.assign(date=SERIAL // 1, Time=SERIAL % 1).astype(str)
    totalled = pd.concat([serials, pd.DataFrame([{"id": "Total", "amount": "9000"}])])
    scored = transactions.score(totalled, folder, store=False)
    assert scored.score[:20].tolist() == plain.score.tolist()
    assert np.isnan(scored.score.iloc[20]) and "a row of totals" in scored.status.iloc[20]
    again = transactions.train(None, folder, from_store=True)
    assert "hour of Time" in [feature.name for feature in again.features]
