"""Whole programs, each with a Java of its own: separate executors, spark-submit and the CLI."""

import ipaddress
import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
import pyspark
import pytest
from pandas.testing import assert_frame_equal

import fraudlang
from fraudlang import transactions
from tests import listings
from tests.payments import payments, saved, stored_count

pytestmark = pytest.mark.usefixtures("java")
SPARK_HOME = Path(pyspark.__file__).parent
ON_A_CLUSTER = """
import json, sys, fraudlang
from fraudlang.engines.spark.session import open_spark

with open_spark("local-cluster[2,1,1024]") as cluster:
    fraudlang.score(*sys.argv[1:], engine="spark")
    print(json.dumps(cluster.spread([0, 1]).map(lambda _: fraudlang.__file__).collect()))
"""


def test_the_package_and_the_model_reach_separate_executors(store, model_folder, tmp_path):
    # Executors work under SPARK_HOME, which would be among the installed packages.
    (home := tmp_path / "spark").mkdir()
    for name in ("bin", "jars", "python"):
        (home / name).symlink_to(SPARK_HOME / name)
    done = subprocess.run(
        [sys.executable, "-c", ON_A_CLUSTER, listings.NEW_FILE, model_folder, f"{tmp_path}/out/"],
        env=os.environ | {"SPARK_HOME": str(home)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 and not done.stderr, done.stderr
    assert [Path(file).is_relative_to(home) for file in json.loads(done.stdout)] == [True, True]
    assert stored_count("event_scores") == len(listings.NEW)
    fraudlang.score(listings.NEW_FILE, model_folder, tmp_path / "local.parquet", store=False)
    found, local = (pd.read_parquet(tmp_path / name) for name in ("out", "local.parquet"))
    assert_frame_equal(found, local, rtol=0, atol=1e-6)


def test_the_command_is_quiet_and_listens_on_loopback_only(tmp_path):
    file = saved(payments(300), tmp_path / "past.csv")
    transactions.train(file, tmp_path / "m")
    arguments = ["transactions", "score", file, "--model", tmp_path / "m", "--no-store"]
    with (tmp_path / "out").open("w") as out, (tmp_path / "err").open("w") as err:
        command = [*listings.COMMAND, *arguments, "--engine", "spark"]
        process, listening = psutil.Popen(command, stdout=out, stderr=err, cwd=tmp_path), set()
        while process.poll() is None:
            with suppress(psutil.Error):
                for own in (process, *process.children(recursive=True)):
                    listening |= {c.laddr.ip for c in own.net_connections() if c.status == "LISTEN"}
            time.sleep(0.2)
    assert process.returncode == 0
    assert (tmp_path / "out").read_text() == listings.run(*arguments).stdout
    *steps, summary = (tmp_path / "err").read_text().splitlines()
    assert summary.startswith("300 rows: ") and all(len(step) < 25 for step in steps)
    addresses = [ipaddress.ip_address(ip.removeprefix("::ffff:")) for ip in listening]
    assert addresses and all(address.is_loopback for address in addresses)
    assert {path.name for path in tmp_path.iterdir()} == {"past.csv", "m", "out", "err"}


def test_spark_submit_runs_a_command_on_its_master(model_folder, tmp_path):
    script = listings.ROOT / "scoring_scripts" / "submit_to_spark.py"
    arguments = [listings.NEW_FILE, "--model", model_folder, "--no-store", "--engine", "spark"]
    done = subprocess.run(
        [SPARK_HOME / "bin" / "spark-submit", "--master", "local[1]", script, "score", *arguments]
        + ["--output", tmp_path / "scores.csv"],
        env=os.environ | {"PYSPARK_PYTHON": sys.executable, "SPARK_HOME": str(SPARK_HOME)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert len(pd.read_csv(tmp_path / "scores.csv")) == len(listings.NEW)
