import pytest

import fraudlang


@pytest.fixture
def open_report(browser, tmp_path):
    """Opens a new report. The test fails if the page complains, asks or fetches anything."""
    context, troubles = browser.new_context(viewport={"width": 1280, "height": 720}), []
    context.set_default_timeout(15_000)

    def run(model, **options):
        address = fraudlang.report(model, tmp_path / "report.html", **options).as_uri()
        page = context.new_page()
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda trouble: troubles.append(str(trouble)))
        page.on("request", lambda own: own.url.startswith(address) or troubles.append(own.url))
        page.goto(address)
        return page

    yield run
    context.close()
    assert troubles == []
