"""Time the service's requests, and its pages in Chromium, as one lead who works alone."""

import shutil
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import httpx
from playwright.sync_api import sync_playwright

import fraudlang
from benchmarks.measuring import duration, running, seconds

_ONE = {"source": "new.csv", "id": "7"}
_FEES = {"conditions": {"triple": ["obj pay*|wire fee"]}}
_CAMPAIGN = "select campaign from event_campaigns limit 1"


class _Caller:
    """Makes requests, and notes the time of each."""

    def __init__(self, client: httpx.Client) -> None:
        self._client = client
        self.timings: dict[str, str] = {}

    def get(self, path: str, **query: Any) -> Any:
        return self._call("GET", path, params=query)

    def post(self, path: str, remark: str = "", /, **body: Any) -> Any:
        return self._call("POST", path, remark, json=body)

    def _call(self, method: str, path: str, remark: str = "", **parts: Any) -> Any:
        answer = self._client.request(method, path, **parts)
        if not answer.is_success:
            raise SystemExit(f"{path}: {answer.text}")
        name = f"`{method} {path.partition('?')[0]}`{remark}"
        self.timings[name] = duration(answer.elapsed.total_seconds())
        return answer.json() if answer.text.startswith(("{", "[")) else None


def timings(at: Path) -> Iterator[tuple[str, str]]:
    with fraudlang.Workspace() as workspace:
        secret = workspace.add_user(lead := uuid.uuid4().hex, "lead")
        campaign = next((row["campaign"] for row in workspace.sql(_CAMPAIGN)), None)
        began, models = time.perf_counter(), (f"--model={at / own}" for own in ("model", "rows"))
        with running(["fraudlang", "serve", *models], 1) as (port, _):
            site, headers = f"http://127.0.0.1:{port}", {"Authorization": f"Bearer {secret}"}
            with httpx.Client(base_url=site, headers=headers, timeout=600, trust_env=False) as own:
                own.get("/healthz")
                yield "`serve`, until it answers", duration(time.perf_counter() - began)
                _call_api(caller := _Caller(own))
                _work_queue(caller)
                _lead(caller, campaign)
                wave = _browse(caller)
                yield from caller.timings.items()
            yield from _page_timings(workspace.sign_in_link(lead, site), campaign, wave)


def _call_api(caller: _Caller) -> None:
    def posted(count: int) -> list[dict[str, str]]:
        ids = [uuid.uuid4().hex for _ in range(count)]
        return [{"id": own, "text": f"Pay the fee for order {own} by wire today."} for own in ids]

    path = "/v1/score?model=model&source=posted"
    for record in posted(3):  # the first requests warm it up
        caller.post(path, **record)
    caller.post(path, ", 100 records", records=posted(100))
    caller.post("/v1/verdicts", source="posted", id=record["id"], label="fraud")
    for path in ("/v1/decisions", "/healthz", "/metrics", "/openapi.json"):
        caller.get(path)


def _work_queue(caller: _Caller) -> None:
    caller.get("/site/queue")
    caller.get("/site/queue/missed")
    found = caller.post("/site/queue/next")["record"]
    record = {name: found[name] for name in ("source", "id", "key")}
    caller.post("/site/queue/renew", **record)
    caller.post("/site/queue/skip", **record)
    caller.post("/site/queue/unskip")
    caller.post("/site/queue/escalate", **record)
    caller.post("/site/verdicts", label=True, records=[record])
    caller.post("/site/verdicts/undo", act=caller.get("/site/verdicts/last")["act"])


def _lead(caller: _Caller, campaign: int | None) -> None:
    caller.post("/site/rules/test", **_FEES)
    caller.post("/site/rules/add", name="fees", action="review", **_FEES)
    caller.post("/site/rules/remove", name="fees")
    if campaign:
        caller.post("/site/rules/suggest", campaign=str(campaign))
    live = {"model": "model", "version": caller.get("/site/model", model="model")["model"]}
    caller.post("/site/model/try-thresholds", **live, goal={"recall": 0.8})
    caller.post("/site/model/set-thresholds", **live, goal={"recall": 0.8})
    caller.post("/site/model/make-live", **live)


def _browse(caller: _Caller) -> str | None:
    """Search and look for like records, and give the id of a wave."""
    caller.post("/site/search", ", common words", q="work experience")
    caller.post("/site/search", ", no match", q="zygote")
    caller.get("/site/similar", **_ONE)
    return next((wave["id"] for wave in caller.get("/site/waves")["waves"]), None)


def _page_timings(link: str, campaign: int | None, wave: str | None) -> Iterator[tuple[str, str]]:
    """Time each page from the change of address until its requests are answered and drawn."""
    pages: dict[str, dict[str, Any]] = {
        **{name: {} for name in ("accounts", "queue", "waves", "rules", "model", "drift", "team")},
        "record": _ONE,
        "case": _ONE,
        "account": {"name": "a7"},
        "campaign": {"number": campaign},
        "wave": {"id": wave},
    }
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(600_000)
        page.goto(link)
        for name, values in pages.items():
            if None not in values.values():
                drawn = page.locator(f"#view-{name} > :not(p.empty)").first.wait_for
                page.evaluate("to => location.hash = to", f"{name}?{urlencode(values)}")
                yield f"page {name.title()}", duration(seconds(drawn))
