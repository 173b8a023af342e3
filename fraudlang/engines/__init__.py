"""The choice between this machine's cores and Spark, made without importing Spark."""

from importlib.machinery import PathFinder
from importlib.util import find_spec

from fraudlang.errors import FraudlangError
from fraudlang.io.reading.tables import Records, is_path


def wants_spark(engine: str, master: str | None, records: Records) -> bool:
    if engine not in ("local", "spark"):
        raise FraudlangError(f"--engine takes local or spark, not {engine!r}.")
    if engine == "local" and master is not None:
        raise FraudlangError("--master names a Spark cluster. Add --engine spark.")
    if engine == "spark" and not all(map(find_spec, ("pyspark", "pandas"))):
        raise FraudlangError(
            "--engine spark needs PySpark and pandas. In fraudlang's folder, run: "
            "pip install '.[spark]'"
        )
    if engine == "spark" and not _has_spark_core():
        raise FraudlangError(
            "--engine spark needs the whole of PySpark 4, and this is an older one or only "
            "pyspark-client. In fraudlang's folder, run: pip uninstall pyspark-client pyspark && "
            "pip install '.[spark]'"
        )
    if engine == "spark" and not is_path(records):
        raise FraudlangError("--engine spark reads files. Save the records as Parquet first.")
    return engine == "spark"


def _has_spark_core() -> bool:
    """The client for Spark Connect is imported as `pyspark` too, but has no RDDs."""
    spark = find_spec("pyspark")
    return bool(spark and PathFinder.find_spec("pyspark.core", spark.submodule_search_locations))
