"""What is refused before any Spark starts."""

import pickle
import subprocess
import sys

import pytest

from fraudlang import transactions
from fraudlang.engines.spark.java import check_java
from fraudlang.errors import FraudlangError
from fraudlang.store.connection import Store
from tests import listings


@pytest.mark.parametrize(
    ("said", "spark", "message"),
    [
        (None, "4.0.1", "needs Java, and there is none in JAVA_HOME"),
        ('java version "1.8.0_402"', "4.3.0", "does not run on Java 8"),
        ('openjdk version "24" 2025-03-18', "4.0.1", "does not run on Java 24"),
    ],
)
def test_a_missing_or_unfit_java_gets_one_line(tmp_path, monkeypatch, said, spark, message):
    if said:
        (tmp_path / "bin").mkdir()
        (tmp_path / "bin/java").write_text(f"#!/bin/sh\necho '{said}' >&2\n")
        (tmp_path / "bin/java").chmod(0o755)
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    with pytest.raises(FraudlangError, match=f"{message}.*Install Java 17 or 21"):
        check_java(spark)


def test_without_pyspark_the_local_engine_works_and_spark_says_what_to_install():
    program = "import sys; sys.modules['pyspark'] = None; import fraudlang.cli as c; c.main()"
    command = [sys.executable, "-c", program, "parse", listings.NEW_FILE]
    assert subprocess.run(command, capture_output=True).returncode == 0
    done = subprocess.run([*command, "--engine", "spark"], capture_output=True, text=True)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1 and line.endswith("pip install '.[spark]'")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"master": "local[2]"}, "Add engine='spark'"),
        ({"pipeline": "gbt"}, "Add engine='spark'"),
        ({"engine": "spark", "pipeline": "gbt+pca"}, "no column could be named"),
        ({"engine": "spark", "master": "lokal"}, r"master= takes local\[N\]"),
        ({"engine": "spark", "master": "spark://me:secret@localhost"}, "with no password.$"),
    ],
)
def test_options_that_do_not_fit(tmp_path, options, message):
    with pytest.raises(FraudlangError, match=message):
        transactions.train(listings.NEW_FILE, tmp_path / "m", **options)


def test_an_executors_failed_login_shows_no_password(tmp_path):
    address = pickle.loads(
        pickle.dumps(_driver := Store(f"postgresql://me:secret@/db?host={tmp_path}"))
    )
    with pytest.raises(FraudlangError) as caught, address.begin():
        pass
    assert "secret" not in f"{caught.value} {address!r}" and caught.value.__suppress_context__


def test_an_executor_on_another_machine_is_told_to_use_a_server(tmp_path):
    address = pickle.loads(pickle.dumps(Store(home=tmp_path / "elsewhere")))
    with pytest.raises(FraudlangError, match="Set FRAUDLANG_DATABASE_URL"), address.begin():
        pass
