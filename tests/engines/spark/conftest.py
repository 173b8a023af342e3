import os
import shutil

import pytest

from fraudlang.engines.spark.session import open_spark


@pytest.fixture(scope="session")
def java():
    if not (shutil.which("java") or os.environ.get("JAVA_HOME") or os.environ.get("CI")):
        pytest.skip("Spark needs Java")


@pytest.fixture(scope="module")
def spark(java):
    """The module's commands join this Spark. A task that fails gets a second attempt."""
    with open_spark("local[2,2]") as cluster:
        yield cluster


@pytest.fixture
def small_pieces(monkeypatch):
    """So that a test's few rows are cut into several."""
    from fraudlang.engines.spark import examples, parsing, scoring
    from fraudlang.engines.spark.pieces import Sizes

    for module, name in (
        (scoring, "TEXTS"),
        (scoring, "ROWS"),
        (parsing, "TEXTS"),
        (examples, "ROWS"),
    ):
        monkeypatch.setattr(module, name, Sizes(1000, 2**20))
