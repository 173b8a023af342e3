"""Tiny clean tables, in which every cell is text."""

import pandas as pd

from tests import writers
from tests.listings import HONEST, LABELS, SCAM, TEXTS
from tests.payments import payments, people

ODD_IDS = ["007", "7", "1e5", "NA", "null", "Zoë"]


def _typed(table, id):
    table = table.astype(object).where(table.notna(), "").astype(str).reset_index(drop=True)
    table.loc[: len(ODD_IDS) - 1, id] = ODD_IDS
    return table.assign(note='Café, "two"\nlines; €5')


def _events():
    fraud, fine = ([t for t, own in zip(TEXTS, LABELS, strict=True) if own == v] for v in (1, 0))
    texts = [f'{SCAM}\nIt’s "£5"; no more.', HONEST, "null", "None", *fraud[:3], *fine[:2]]
    labels = [1, 0, 0, 0, 1, 1, 1, 0, 0, 1]
    texts.append(texts[0] + " Thanks.")
    return pd.DataFrame({"id": [f"e{n}" for n in range(10)], "text": texts, "label": labels})


EVENTS = _typed(_events(), "id")
KNOWN = _typed(
    pd.DataFrame(writers.known_rows(["ann", "bob", "cy"], 4), columns=["id", "text", "author"]),
    "id",
).replace({"author": {"ann": "Renée", "bob": "007", "cy": "NA"}})
QUESTIONED = pd.DataFrame(
    {"id": ODD_IDS[-3:], "text": [writers.text_by(name, 99) for name in ("ann", "bob", "cy")]}
)
PEOPLE = _typed(people(30).convert_dtypes(), "name")
PAYMENTS = _typed(payments(120).drop(columns="terminal_id").convert_dtypes(), "id")
