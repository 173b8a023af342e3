from functools import cache

import pytest

from tests.hard_cases.commands import Command
from tests.hard_cases.running import run
from tests.hard_cases.samples import PAYMENTS, PEOPLE
from tests.payments import saved


@pytest.fixture(scope="session")
def models(model_folder, tmp_path_factory):
    """The folder of the model of a kind, trained when it is first asked for."""

    @cache
    def folder_of(kind):
        if kind == "text":
            return model_folder
        folder = tmp_path_factory.mktemp(kind)
        file = saved(PEOPLE if kind == "enron" else PAYMENTS, folder / "past.csv")
        run(kind, "train", file, "--model", folder / "model")
        return folder / "model"

    return folder_of


@pytest.fixture(scope="session")
def commands(models, tmp_path_factory):
    return cache(lambda name: Command(name, tmp_path_factory.mktemp("command"), models))


@pytest.fixture
def command(request, commands):
    return commands(request.param)
