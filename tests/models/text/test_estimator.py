import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score

from fraudlang import FraudClassifier, FraudlangError
from tests.listings import HONEST, LABELS, SCAM, TEXTS


def test_cross_validation_needs_no_database(monkeypatch, tmp_path):
    monkeypatch.setenv("FRAUDLANG_HOME", str(tmp_path / "unused"))
    assert cross_val_score(FraudClassifier(), TEXTS, LABELS, cv=3, scoring="roc_auc").min() > 0.8
    assert not (tmp_path / "unused").exists()


def test_shuffled_labels_give_chance():
    shuffled = np.random.default_rng(0).permutation(LABELS)
    assert (
        cross_val_score(FraudClassifier(), TEXTS, shuffled, cv=3, scoring="roc_auc").mean() < 0.66
    )


def test_named_classes_keep_scikit_learns_column_order():
    names = pd.Series(["fraud" if label else "legit" for label in LABELS])
    fitted = FraudClassifier().fit(pd.Series(TEXTS), names)
    assert fitted.classes_.tolist() == ["fraud", "legit"]
    assert fitted.predict([SCAM, HONEST, ""]).tolist() == ["fraud", "legit", "legit"]
    scam, honest, empty = fitted.predict_proba([SCAM, HONEST, ""])[:, 0]
    assert scam > 0.5 > honest
    assert empty == pytest.approx(np.mean(LABELS))


@pytest.mark.parametrize(
    ("texts", "labels", "message"),
    [
        (TEXTS, [1] * len(TEXTS), "0 legitimate"),
        (TEXTS, LABELS[1:], "texts but"),
        ("one string", [1], "list of texts"),
        (pd.DataFrame({"text": TEXTS}), LABELS, "one column"),
    ],
)
def test_bad_input(texts, labels, message):
    with pytest.raises(FraudlangError, match=message):
        FraudClassifier().fit(texts, labels)
