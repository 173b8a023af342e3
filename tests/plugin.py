"""Settings for a whole run of the tests. Pytest loads this before any numerical library."""

import gc
import os
import sys

import pytest

# Each core has its own worker, so a library's threads would only spin while they wait for a core.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# Containers often set this, and then each process that a test starts compiles fraudlang anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False


def pytest_sessionstart():
    # With torch, Spark and the rest imported, there are millions of objects to look through.
    gc.set_threshold(50_000)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _failed_if_skipped_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _failed_if_skipped_in_ci((yield))


def _failed_if_skipped_in_ci(report):
    if os.environ.get("CI") and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"No test may skip in CI. {report.longrepr[2]}"
    return report
