import os
from contextlib import ExitStack, nullcontext
from unittest.mock import patch

import pytest
from hypothesis import settings

import fraudlang
from fraudlang.postgres import EmbeddedServer
from tests import listings
from tests.learning_once import learning_once
from tests.pages import browser_path
from tests.payments import payments, saved

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory):
    """No test may reach the developer's own store. Tests empty the one named for them."""
    folder = tmp_path_factory.mktemp("home") / "with a space"
    with pytest.MonkeyPatch.context() as own:
        own.setenv("FRAUDLANG_HOME", str(folder))
        own.setenv("FRAUDLANG_DATABASE_URL", os.environ.get("FRAUDLANG_TEST_DATABASE_URL", ""))
        yield folder


@pytest.fixture(scope="module", autouse=True)
def learners(request):
    """The tests of the learners themselves, and of their seeds, always run them anew."""
    is_about_learning = request.node.nodeid.startswith(("tests/models", "tests/language"))
    with nullcontext() if is_about_learning else learning_once():
        yield


@pytest.fixture(scope="session")
def shared_server(home):
    server = EmbeddedServer(home)
    with ExitStack() as stack:
        # A flush only matters when the power fails.
        with patch.dict("fraudlang.postgres.cluster._TUNING", fsync="off"):
            stack.enter_context(server.running())
        yield server


@pytest.fixture
def store(shared_server):
    """A real Postgres with nothing stored."""
    tables = ("sources", "parses", "models", "rules", "verdicts", "contact_notes", "receipts")
    tables += ("users", "cookie_key")
    fraudlang.sql("; ".join(f"delete from {table}" for table in tables), write=True)
    return shared_server


@pytest.fixture(scope="session")
def model_folder(shared_server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models") / "listings"
    fraudlang.train(listings.PAST_FILE, folder)
    return folder


@pytest.fixture(scope="session")
def model(model_folder):
    return fraudlang.TextModel.load(model_folder)


@pytest.fixture(scope="session")
def vote_model(shared_server, tmp_path_factory):
    return fraudlang.train(listings.PAST_FILE, tmp_path_factory.mktemp("vote"), method="vote")


@pytest.fixture(scope="session")
def stanza_models(tmp_path_factory):
    from tests import tiny_stanza

    return tiny_stanza.build(tmp_path_factory.mktemp("stanza"))


@pytest.fixture
def workspace(store):
    with fraudlang.Workspace() as opened:
        yield opened


@pytest.fixture(scope="session")
def payment_folder(shared_server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reported payments")
    fraudlang.transactions.train(saved(payments(), folder / "past.csv"), folder / "model")
    return folder / "model"


@pytest.fixture(scope="module")
def browser():
    path = browser_path()
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)
