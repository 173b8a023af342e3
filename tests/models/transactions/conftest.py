import pytest

from fraudlang import transactions
from tests.payments import payments, read_scores, saved


@pytest.fixture(scope="session")
def payment_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("payments")
    return transactions.train(saved(payments(), folder / "past.csv"), folder / "model")


@pytest.fixture
def train(tmp_path):
    def run(table, **options):
        return transactions.train(saved(table, tmp_path / "past.csv"), tmp_path / "m", **options)

    return run


@pytest.fixture
def score(tmp_path):
    def run(table, model, name="new.csv", **options):
        file = saved(table, tmp_path / name) if hasattr(table, "to_csv") else table
        transactions.score(file, model, tmp_path / "scores.csv", **options)
        return read_scores(tmp_path / "scores.csv")

    return run
