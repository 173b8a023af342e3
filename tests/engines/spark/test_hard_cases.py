"""Files as spreadsheets save them, scored on Spark."""

import pandas as pd
import pytest

import fraudlang
from tests.hard_cases.running import refusal, run
from tests.hard_cases.samples import EVENTS, PAYMENTS
from tests.listings import column, parse_csv
from tests.payments import saved

pytestmark = pytest.mark.usefixtures("spark", "store")
AWKWARD = "a\0b C:\\200\n\\.\n=1+1 '; DROP TABLE events; --"


def exported(table, path):
    rows = table.rename(columns=str.upper).to_csv(index=False, sep=";", lineterminator="\r\n")
    path.write_bytes(f"Export of März\r\n\r\n{rows};;\r\n".encode("cp1252"))
    return path


def assert_scored_alike(score, clean, export):
    local = parse_csv(run(*score, clean, "--no-store").stdout)
    found = parse_csv(run(*score, export, "--engine", "spark", "--encoding", "cp1252").stdout)
    for row in local:
        row["score"] = row["score"] and pytest.approx(float(row["score"]), abs=1e-6)
    assert [row | {"score": row["score"] and float(row["score"])} for row in found] == local


def test_an_export_of_awkward_events_is_scored_as_the_clean_file(model_folder, tmp_path):
    odd = pd.DataFrame({"id": ["007", "=1+1"], "text": [AWKWARD, "<p>&nbsp;</p>"]})
    table, score = pd.concat([EVENTS, odd]), ("score", "--model", model_folder)
    export = exported(table, tmp_path / "export.csv")
    assert "--encoding cp1252" in refusal(run, *score, export, "--engine", "spark")
    assert_scored_alike(score, saved(table, tmp_path / "clean.csv"), export)
    stored = column("select description from event_scores")
    assert sorted(stored) == sorted(text.replace("\0", "␀") for text in table.text)


def test_an_export_of_payments_in_another_locale_is_scored_as_the_clean_file(tmp_path):
    clean, model = saved(PAYMENTS, tmp_path / "clean.csv"), tmp_path / "model"
    fraudlang.transactions.train(clean, model)
    table = PAYMENTS.assign(
        amount=PAYMENTS.amount.str.replace(".", ","),
        when=pd.to_datetime(PAYMENTS.when).dt.strftime("%d/%m/%Y %H:%M"),
    )
    export = exported(table[table.columns[::-1]], tmp_path / "export.csv")
    assert_scored_alike(("transactions", "score", "--model", model), clean, export)
