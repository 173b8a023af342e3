import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import fraudlang
from fraudlang import FraudlangError, enron
from fraudlang.models.enron.features import COUNTED, POI_MAIL
from fraudlang.models.enron.people import Choices, People
from tests.listings import parse_csv, run
from tests.payments import people, saved


def staff(count=80):
    """Pay says nothing of them."""
    return people(count).assign(
        bonus=1000, email_address=[f"P{number}@firm.com" for number in range(count)]
    )


def mail_of(table, ring=0.0):
    """Half of all mail is copied to its sender, which would give their own label away."""
    random, addresses = np.random.default_rng(0), table.email_address.to_numpy()
    rows = []
    for sender, poi in list(zip(addresses, table.poi, strict=True)) * 12:
        to = random.choice(addresses[table.poi] if poi and random.random() < ring else addresses)
        rows.append((sender, f"{to}, {sender}" if random.random() < 0.5 else to))
    return pd.DataFrame(rows, columns=["from", "to"])


def test_no_label_reaches_its_own_features_and_no_tested_label_any():
    table = staff()
    table.loc[0, "email_address"] += "; home@x.org"
    mail = pd.concat([mail_of(staff()), pd.DataFrame({"from": ["home@x.org", "p0@firm.com"]})])
    mail.iloc[-2:, 1] = ["p0@firm.com", "home@x.org"]
    found = People.read(table, Choices(mail=mail))
    known, everybody = np.arange(60), np.arange(80)
    for person in everybody:
        flipped = found._replace(poi=found.poi ^ (everybody == person))
        before, after = (each.values_knowing(known) for each in (found, flipped))
        same = [person] if person in known else everybody
        np.testing.assert_array_equal(before[same], after[same])
        assert np.array_equal(before, after, equal_nan=True) == (person not in known)


def test_mail_finds_a_ring_and_shuffled_labels_give_chance():
    table = staff(200)
    mail, asked = mail_of(table, ring=0.7), {"splits": 15, "models": "naive_bayes"}
    found = enron.compare(table, mail=mail, **asked)["models"]
    assert min(figures["roc_auc"] for figures in found.values()) > 0.9
    table["poi"] = np.random.default_rng(1).permutation(table.poi)
    found = enron.compare(table, mail=mail, **asked)["models"]
    assert max(figures["roc_auc"] for figures in found.values()) < 0.62


def test_from_a_mailbox_to_the_queue(store, tmp_path):
    file, model = saved(staff(), tmp_path / "staff.csv"), ("--model", tmp_path / "model")
    mail, traffic = saved(mail_of(staff(), 0.7), tmp_path / "mail.csv"), tmp_path / "traffic.csv"
    fraudlang.people(mail, traffic=traffic)
    trained = json.loads(run("enron", "train", file, *model, "--mail", traffic, "--json").stdout)
    assert "--mail MAIL" in run("enron", "score", file, *model, status=1).stderr
    unlabelled = saved(staff().drop(columns="poi"), tmp_path / "new.csv")
    rows = parse_csv(run("enron", "score", unlabelled, *model, "--mail", mail).stdout)
    # Scoring repeats the validation, in which each fold knew only its own persons of interest.
    scores, loaded = [float(row["score"]) for row in rows], enron.EnronModel.load(model[1])
    assert roc_auc_score(staff().poi, scores) == pytest.approx(trained["validation"]["roc_auc"])
    assert trained["validation"]["roc_auc"] > 0.9
    own = np.flatnonzero(staff().poi)
    np.testing.assert_array_equal(loaded.suspects.known[:, 1:], ~loaded.unseen[own])
    assert loaded.score(staff()[:1], mail=mail).scores[0] == pytest.approx(scores[0])
    assert "known persons of interest" in fraudlang.sql("row_queue")[0]["reasons"]
    assert COUNTED[0].name in fraudlang.report(model[1], tmp_path / "a.html").read_text()


def test_the_tables_own_counts_are_used_only_on_request():
    def features(**options):
        return People.read(staff(), Choices(**options)).design.features

    for options in ({}, {"mail": False}, {"mail": mail_of(staff())}):
        assert not {name for each in features(**options) for name in each.columns} & {*POI_MAIL}
    assert POI_MAIL[0] in [each.name for each in features(leaky_mail=True)]
    with pytest.raises(FraudlangError, match="only one of"):
        features(mail=mail_of(staff()), leaky_mail=True)
    with pytest.raises(FraudlangError, match="Nobody in the table"):
        features(mail=[{"from": "a@x.org", "to": "b@x.org"}])
    with pytest.raises(FraudlangError, match="email_address"):
        People.read(people(), Choices(mail=mail_of(staff())))
