"""Reading a report's data, and starting a browser."""

import json
import re
import shutil

import pytest

import fraudlang


def contents(model, folder, **options):
    page = fraudlang.report(model, folder / "report.html", **options).read_text("utf-8")
    return json.loads(re.search(r'<script id="data"[^>]*>(.*?)</script>', page, re.S)[1])


def browser_path():
    # The headless shell is the same engine with no window around it, at a fraction of the cost.
    names = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    if found := next(filter(None, map(shutil.which, names)), None):
        return found
    return pytest.skip("Chromium is not on PATH.")


def link(first, second, kind, detail):
    """Tie two stored events by their ids."""
    fraudlang.sql(
        f"insert into campaign_ties select a.event_key, b.event_key, '{kind}', '{detail}' "
        f"from events a, events b where a.event_id = '{first}' and b.event_id = '{second}'",
        write=True,
    )


def attribute(event, known, author, verdict):
    fraudlang.sql(
        "insert into attributions (event_key, known_source, known_key, author, verdict, "
        "likelihood_ratio, topic_masked) select a.event_key, b.source, b.event_key, "
        f"'{author}', '{verdict}', 1234, false from events a, events b "
        f"where a.event_id = '{event}' and b.event_id = '{known}'",
        write=True,
    )
