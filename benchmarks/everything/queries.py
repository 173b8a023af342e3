"""The shipped queries on an open connection, as in psql or a BI tool."""

import re
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import duration, medians, seconds
from fraudlang.store.connection import Store
from fraudlang.store.queries import run_query, shipped_queries

_WITH_SETTINGS = (
    ("review_queue", {"source": "new.csv"}),
    ("event_evidence", {"event_id": "7"}),
    ("row_evidence", {"id": "7"}),
)


def timings() -> Iterator[tuple[str, str]]:
    for name in shipped_queries():
        yield f"query `{name}`", timing(name)
    for name, settings in _WITH_SETTINGS:
        yield f"query `{name}`, one {' '.join(settings)}", timing(name, **settings)


def timing(name: str, **settings: str) -> str:
    """The median of five, unless one takes over a second, and the peak of its server process."""

    def ask(query: str = name) -> list[tuple]:
        with run_query(store, query, settings, write=False) as found:
            return list(found.rows)

    with Store() as store:
        if (taken := seconds(ask)) < 1:
            (taken,) = medians(5, lambda: [seconds(ask)])
        settings = {}
        ((process,),) = ask("select pg_backend_pid()")
        (peak,) = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())
    return f"{duration(taken)}, {int(peak) * 1024 / 1e6:,.0f} MB"
