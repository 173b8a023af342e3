import pytest

import fraudlang
from fraudlang import transactions
from tests.pages import browser_path
from tests.payments import payments, saved


@pytest.fixture(scope="session")
def payment_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reported payments")
    transactions.train(saved(payments(), folder / "past.csv"), folder / "model")
    return folder / "model"


@pytest.fixture(scope="module")
def browser():
    path = browser_path()
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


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
