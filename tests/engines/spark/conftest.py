import os
import shutil
from unittest.mock import patch

import pytest

from fraudlang.engines.spark import session

_FOR_FEW_ROWS = {
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.shuffle.partitions": "2",
    "spark.broadcast.compress": "false",
    "spark.shuffle.compress": "false",
}


@pytest.fixture(scope="package")
def java():
    if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
        pytest.skip("Spark needs Java")
    # No Java here runs long enough to repay its optimising compiler.
    with patch.dict(os.environ, JAVA_TOOL_OPTIONS="-XX:TieredStopAtLevel=1"):
        yield


@pytest.fixture(scope="package")
def spark(java):
    """This folder's commands join this Spark. A task that fails gets a second attempt."""
    with (
        patch.dict(session._ON_THIS_MACHINE, _FOR_FEW_ROWS),
        session.open_spark("local[2,2]") as cluster,
    ):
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
