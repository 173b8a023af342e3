import pytest

from fraudlang.errors import FraudlangError
from fraudlang.io.reading.columns import find_column, match_column


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        (["ID", "title", "description", "Text", "label"], ["Text", "label", "ID"]),
        (["Object ID", "description", "acct-type"], ["description", "acct-type", "Object ID"]),
        (["subject", "body", "Class"], ["body", "Class", None]),
    ],
)
def test_usual_names(columns, expected):
    assert [find_column(columns, role) for role in ("text", "label", "id")] == expected


def test_equally_good_names_are_listed_with_the_flag():
    with pytest.raises(FraudlangError, match="'body', 'message'. Choose with text="):
        find_column(["body", "message"], "text")


def test_a_requested_name_wins_or_gets_the_closest():
    assert find_column(["text", "Job Title"], "text", "job_title") == "Job Title"
    with pytest.raises(FraudlangError, match="Did you mean 'verdict'.*'id', 'verdict'"):
        find_column(["id", "verdict"], "label", "verdikt")


def test_an_exact_match_beats_a_loose_one():
    assert match_column(["Text", "text"], "text") == "text"
    assert match_column(["body"], "text") is None
