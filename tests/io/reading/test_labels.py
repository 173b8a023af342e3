import pytest

from fraudlang.errors import FraudlangError
from fraudlang.io.reading.labels import read_labels

ACCOUNTS = ["premium", "Premium ", "spammer_warn", "fraudster_event", "fraudster", "", "Pending"]


def test_usual_values():
    assert read_labels(["Spam", "spam ", "TRUE", "1.0", "t", "deceptive"]) == [True] * 6
    assert read_labels(['"0"', "0,0", "Ham", "no", "Not fraud", "truthful"]) == [False] * 6
    assert read_labels(["", " ", "NA", "null", "unknown"]) == [None] * 5


def test_unknown_values_are_counted_with_the_option_to_type():
    with pytest.raises(FraudlangError, match=r"'acct_type'.*'premium' \(2\).*fraud='fraudster\*'"):
        read_labels(ACCOUNTS, column="acct_type")


def test_patterns():
    assert read_labels(ACCOUNTS, ["Fraudster*"]) == [False, False, False, True, True, None, None]
    assert read_labels(["2.0", "1"], ["2"]) == [True, False]


def test_no_verdict_is_fraud_only_when_named():
    assert read_labels(["phish", "pending", ""], ["p*"]) == [True, None, None]
    assert read_labels(["ok", "pending"], ["pending"]) == [False, True]


def test_a_pattern_must_match():
    with pytest.raises(FraudlangError, match="'scam' matches no value"):
        read_labels(ACCOUNTS, ["fraudster*", "scam"])
