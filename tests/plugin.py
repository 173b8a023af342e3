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

# A worker takes a whole file at a time, or else one of these folders, whose fixtures are costly.
_KEPT_TOGETHER = ("tests/engines/spark", "tests/hard_cases")
# The longest come first, so that the workers end together.
_FIRST = (*_KEPT_TOGETHER, "tests/faults", "tests/store", "tests/language", "tests/service")


def pytest_sessionstart():
    # With torch, Spark and the rest imported, there are millions of objects to look through.
    gc.set_threshold(50_000)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    def place(item):
        return next((n for n, own in enumerate(_FIRST) if item.nodeid.startswith(own)), len(_FIRST))

    items.sort(key=place)
    for item in items:
        file = item.nodeid.partition("::")[0]
        group = next(filter(file.startswith, _KEPT_TOGETHER), file)
        item.add_marker(pytest.mark.xdist_group(group))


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
