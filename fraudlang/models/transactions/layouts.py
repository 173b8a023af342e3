"""Public data sets that are recognised by their columns."""

from collections.abc import Sequence
from typing import NamedTuple

from fraudlang.io.reading.columns import match_column

BALANCES = ("oldbalanceOrg", "newbalanceOrig", "oldbalanceDest", "newbalanceDest")


class Layout(NamedTuple):
    name: str
    marks: tuple[str, ...]  # columns that it has, beside those below
    label: str
    time: str
    amount: str
    time_unit: str | None = None
    entities: tuple[str, ...] = ()
    left_out: tuple[tuple[str, str], ...] = ()


_LAYOUTS = (
    Layout(
        "PaySim",
        ("type", "nameOrig", "nameDest"),
        *("isFraud", "step", "amount", "hours"),
        left_out=(
            *((name, "an id") for name in ("nameOrig", "nameDest")),
            ("isFlaggedFraud", "another detector's verdict"),
            *((name, "shows that a fraud was cancelled (see --balances)") for name in BALANCES),
        ),
    ),
    Layout("the ULB card file", ("V1", "V14", "V28"), "Class", "Time", "Amount", "seconds"),
    Layout(
        "the Fraud Detection Handbook",
        (),
        *("TX_FRAUD", "TX_DATETIME", "TX_AMOUNT"),
        entities=("CUSTOMER_ID", "TERMINAL_ID"),
        left_out=(("TX_FRAUD_SCENARIO", "gives the label away"),),
    ),
)


def recognise(columns: Sequence[str]) -> Layout | None:
    for layout in _LAYOUTS:
        needed = (*layout.marks, layout.label, layout.time, layout.amount, *layout.entities)
        if all(match_column(columns, name) for name in needed):
            return layout
    return None
