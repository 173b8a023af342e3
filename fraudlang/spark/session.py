"""Start Spark quietly, or join the one that is running, and put its failures in one line."""

import logging
import os
import re
import sys
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import IO

import pyspark
from py4j.protocol import Py4JError
from pyspark import SparkConf, SparkContext
from pyspark.errors import PySparkException, PySparkRuntimeError
from pyspark.java_gateway import launch_gateway

from fraudlang.errors import FraudlangError
from fraudlang.progress import advance
from fraudlang.spark.cluster import Cluster
from fraudlang.spark.java import check_java
from fraudlang.spark.shipping import ship_package
from fraudlang.writing.atomic import explain_write_failures

LOG_VARIABLE = "FRAUDLANG_SPARK_LOG"
_MASTERS = re.compile(
    r"local(\[(\*|[1-9]\d*)(, *\d+)?\])?|local-cluster\[\d+, *\d+, *\d+\]|yarn|(spark|k8s)://[^@]+"
)
_LOOPBACK = "127.0.0.1"
_ON_THIS_MACHINE = {
    "spark.driver.host": _LOOPBACK,
    "spark.driver.bindAddress": _LOOPBACK,
    "spark.ui.enabled": "false",
    # Python does the heavy work, and Java's optimising compiler would take a core from it.
    "spark.driver.defaultJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    "spark.sql.shuffle.partitions": "8",
    # Or a stray numpy.py in the user's folder would be imported.
    "spark.executorEnv.PYTHONSAFEPATH": "1",
}


@contextmanager
def open_spark(master: str | None = None) -> Iterator[Cluster]:
    """A Spark that the caller started is used as it is, and left running."""
    if master is not None and not _MASTERS.fullmatch(master):
        raise FraudlangError(
            "--master takes local[N], spark://HOST:PORT, yarn or k8s://URL, with no password."
        )
    with ExitStack() as stack, _explained_failures():
        stack.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
        for name in ("py4j", "DataFrameQueryContextLogger", "SQLQueryContextLogger"):
            logger = logging.getLogger(name)
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL + 1)
        context = SparkContext._active_spark_context
        if context is None:
            advance("Starting Spark")
            context = _start(master)
            stack.callback(context.stop)
        elif master not in (None, context.master):
            raise FraudlangError(f"Spark is running on {context.master}. Leave out --master.")
        ship_package(context)
        yield Cluster(context, stack)


def _start(master: str | None) -> SparkContext:
    submitted = "PYSPARK_GATEWAY_PORT" in os.environ
    if submitted:
        SparkContext._ensure_initialized()
        master = master or SparkConf().get("spark.master")
    else:
        check_java(pyspark.__version__)
    master = master or "local[*]"
    is_here = master.startswith("local")
    conf = SparkConf().setMaster(master).set("spark.ui.showConsoleProgress", "false")
    conf.setIfMissing("spark.app.name", "fraudlang")
    for key, value in _ON_THIS_MACHINE.items() if is_here else ():
        conf.setIfMissing(key, value)
    variables = {"PYSPARK_PYTHON": os.environ.get("PYSPARK_PYTHON", sys.executable)}
    if is_here:
        variables = {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": _LOOPBACK}
    with _environment(variables):
        if SparkContext._gateway:
            return SparkContext(conf=conf)
        try:
            gateway = launch_gateway(conf, {"stdout": _java_log(), "stderr": _java_log()})
        except (PySparkRuntimeError, OSError) as error:
            _java_log().seek(0)
            said = _java_log().read().decode(errors="replace")
            raise FraudlangError(f"Spark did not start: {_cause(said or str(error))}") from None
        return SparkContext(conf=conf, gateway=gateway)


@cache
def _java_log() -> IO[bytes]:
    """Open for as long as Java runs, which is until Python ends."""
    if path := os.environ.get(LOG_VARIABLE):
        with explain_write_failures(path):
            return Path(path).expanduser().open("w+b")
    return tempfile.TemporaryFile()


@contextmanager
def _environment(variables: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(before)


@contextmanager
def _explained_failures() -> Iterator[None]:
    try:
        yield
    except (Py4JError, PySparkException, ConnectionRefusedError, EOFError) as error:
        said = str(error)
        if own := re.findall(r"fraudlang\.errors\.FraudlangError: (.+)", said):
            raise FraudlangError(own[-1]) from None
        if re.search("ModuleNotFoundError|PYTHON_VERSION_MISMATCH|Cannot run program", said):
            raise FraudlangError(
                f"The executors' Python cannot run fraudlang: {_cause(said)} Set PYSPARK_PYTHON "
                "to one that has this Python's version and fraudlang's dependencies."
            ) from None
        raise FraudlangError(
            f"Spark failed: {_cause(said)} For its whole log, set {LOG_VARIABLE} to a file name."
        ) from None


def _cause(said: str) -> str:
    """The innermost error among the lines of a stack trace."""
    errors = re.findall(r"\w*(?:Error|Exception): .+", said)
    return (errors[-1] if errors else said.strip().partition("\n")[0])[:400].rstrip(".") + "."
