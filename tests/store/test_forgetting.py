import pytest

import fraudlang
from tests.listings import HONEST, SCAM, column, run, write_csv


@pytest.fixture
def two_sources(store, model, tmp_path):
    fraudlang.score(write_csv(tmp_path / "a.csv", [(1, "An earlier draft.")]), model)
    fraudlang.score(write_csv(tmp_path / "a.csv", [(1, SCAM), (2, HONEST)]), model)
    fraudlang.score(write_csv(tmp_path / "b.csv", [(1, HONEST)]), model)


def test_an_event_goes_with_all_its_versions(two_sources):
    assert "Forgot 1 event." in run("db", "forget", "--source", "a.csv", "--id", 1).stderr
    assert column("select text from parses") == [HONEST]
    assert column("select count(*) from scores") == [2]


def test_a_source_goes_but_a_shared_parse_stays(two_sources):
    assert fraudlang.forget("a.csv") == 2
    assert column("select source from runs") == ["b.csv"]
    assert column("select sentence from sentence_scores") == [HONEST]
    fraudlang.forget("b.csv")
    assert column("select count(*) from parses") == [0]


@pytest.mark.parametrize(
    ("source", "id", "message"),
    [(None, "1", "several sources"), ("c", None, "'a.csv', 'b.csv'"), (None, None, "Say what")],
)
def test_nothing_is_deleted_on_a_guess(two_sources, source, id, message):
    with pytest.raises(fraudlang.FraudlangError, match=message):
        fraudlang.forget(source, id)
    assert column("select count(*) from scores") == [4]
