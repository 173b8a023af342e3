"""Start Spark quietly, or join the one that is running, and put its failures in one line."""

import logging
import os
import re
import signal
import sys
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import IO, Any

import pyspark
from py4j.protocol import Py4JError
from pyspark import SparkConf, SparkContext
from pyspark.errors import PySparkException, PySparkRuntimeError
from pyspark.java_gateway import launch_gateway
from pyspark.logger import PySparkLogger

from fraudlang.engines.spark.cluster import Cluster
from fraudlang.engines.spark.java import check_java
from fraudlang.engines.spark.shipping import ship_package
from fraudlang.errors import RELAYED_VARIABLE, FraudlangError
from fraudlang.io.writing.atomic import explain_write_failures
from fraudlang.progress import advance

LOG_VARIABLE = "FRAUDLANG_SPARK_LOG"
_MASTERS = re.compile(
    r"local(\[(\*|[1-9]\d*)(, *\d+)?\])?|local-cluster\[\d+, *\d+, *\d+\]|yarn|(spark|k8s)://[^@]+"
)
_FAILURES = Py4JError, PySparkException, ConnectionRefusedError, ConnectionResetError, EOFError
_LOOPBACK = "127.0.0.1"
_ON_THIS_MACHINE = {
    "spark.driver.host": _LOOPBACK,
    "spark.driver.bindAddress": _LOOPBACK,
    "spark.ui.enabled": "false",
    "spark.sql.shuffle.partitions": "8",
    # Or a stray numpy.py in the user's folder would be imported.
    "spark.executorEnv.PYTHONSAFEPATH": "1",
}
# Where Python does the heavy work, Java's optimising compiler would only take a core from it.
_LIGHT_JAVA = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"


@contextmanager
def open_spark(master: str | None = None, *, spark_ml: bool = False) -> Iterator[Cluster]:
    """A Spark that the caller started is used as it is, and left running."""
    if master is not None and not _MASTERS.fullmatch(master):
        raise FraudlangError(
            "--master takes local[N], spark://HOST:PORT, yarn or k8s://URL, with no password."
        )
    with _quietly(), _explained_failures(), ExitStack() as stack:
        context = SparkContext._active_spark_context
        if context is None:
            advance("Starting Spark")
            handler = signal.getsignal(signal.SIGINT)
            context = _start(master, spark_ml)
            # Spark's own handler talks to Java in the middle of the call that it interrupts.
            if handler and signal.getsignal(signal.SIGINT) is not handler:
                signal.signal(signal.SIGINT, handler)
            stack.callback(context.stop)
            server: Any = context._accumulatorServer
            server.handle_error = lambda *_: None  # it would print a stack trace if Java died
        elif master not in (None, context.master):
            raise FraudlangError(f"Spark is running on {context.master}. Leave out --master.")
        context.environment[RELAYED_VARIABLE] = "1"
        ship_package(context)
        yield Cluster(context, stack)


def _start(master: str | None, spark_ml: bool) -> SparkContext:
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
    if is_here:
        options = "-XX:+UseParallelGC" if spark_ml else _LIGHT_JAVA
        conf.setIfMissing("spark.driver.defaultJavaOptions", options)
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
    """Open the file for Java's output, which stays open until Python ends."""
    if path := os.environ.get(LOG_VARIABLE):
        with explain_write_failures(path):
            return Path(path).expanduser().open("w+b")
    return tempfile.TemporaryFile()


@contextmanager
def _quietly() -> Iterator[None]:
    """Silence the stack traces that PySpark and Py4J log, since failures are reported here."""

    def is_not_sparks(record: logging.LogRecord) -> bool:
        return not {"py4j", "pyspark"} & set(Path(record.pathname).parts)

    loggers = [logging.getLogger(), logging.getLogger("py4j.clientserver")]
    loggers += map(
        PySparkLogger.getLogger, ("DataFrameQueryContextLogger", "SQLQueryContextLogger")
    )
    with warnings.catch_warnings(), ExitStack() as stack:
        warnings.filterwarnings("ignore", module="pyspark")
        for logger in loggers:
            logger.addFilter(is_not_sparks)
            stack.callback(logger.removeFilter, is_not_sparks)
        yield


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
    except _FAILURES as error:
        earlier: BaseException | None = error
        while earlier:
            if isinstance(earlier, KeyboardInterrupt | SystemExit):
                raise earlier from None  # which cut the line to Java, and so caused this one
            earlier = earlier.__context__
        said = str(error)
        if messages := re.findall(r"fraudlang\.errors\.FraudlangError: (.+)", said):
            raise FraudlangError(messages[-1]) from None
        if re.search("ModuleNotFoundError|PYTHON_VERSION_MISMATCH|Cannot run program", said):
            raise FraudlangError(
                f"The executors' Python cannot run fraudlang: {_cause(said)} Set PYSPARK_PYTHON "
                "to one that has this Python's version and fraudlang's dependencies."
            ) from None
        raise FraudlangError(
            f"Spark failed: {_cause(said)} For its whole log, set {LOG_VARIABLE} to a file name."
        ) from None


def _cause(said: str) -> str:
    """Pick the innermost error from the lines of a stack trace."""
    errors = re.findall(r"\w*(?:Error|Exception): .+", said)
    return (errors[-1] if errors else said.strip().partition("\n")[0])[:400].rstrip(".") + "."
