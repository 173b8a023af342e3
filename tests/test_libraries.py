"""What happens where a library is not as we assume."""

import pickle
import sys

import pytest

from fraudlang import FraudlangError, transactions
from fraudlang.engines import wants_spark
from fraudlang.store.connection import Store
from tests.payments import payments, saved


def test_lightgbm_without_openmp_says_what_to_install(tmp_path, monkeypatch):
    (tmp_path / "lightgbm.py").write_text("import ctypes; ctypes.CDLL('libgomp.so.absent')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "lightgbm", raising=False)
    with pytest.raises(FraudlangError, match="brew install libomp.*libgomp.so.absent"):
        transactions.train(saved(payments(300), tmp_path / "a.csv"), tmp_path / "m", store=False)


def test_sparks_client_alone_is_refused(tmp_path, monkeypatch):
    assert wants_spark("spark", None, "a.csv")
    (tmp_path / "pyspark").mkdir()
    (tmp_path / "pyspark/__init__.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "pyspark", raising=False)
    with pytest.raises(FraudlangError, match="pip uninstall pyspark-client"):
        wants_spark("spark", None, "a.csv")


@pytest.mark.parametrize("login", ["me:s3cret@/db?", "me@/db?password=s3cret&"])
def test_a_task_reveals_the_password_only_beside_the_driver(tmp_path, login):
    with Store(f"postgresql://{login}host={tmp_path}") as store:
        task = pickle.dumps(store)
        assert b"s3cret" not in task
        assert pickle.loads(task)._own == store._own
    elsewhere = pickle.loads(task)
    assert "s3cret" not in elsewhere._own.render_as_string(hide_password=False)
    assert elsewhere.url == store.url
