"""The README's commands and the manual's Python examples run as they are written."""

import re
import shlex

import pytest

from tests.listings import LABELS, NEW, PAST, ROOT, TEXTS, run, write_csv
from tests.payments import payments, saved

README = (ROOT / "README.md").read_text("utf-8")
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.fixture
def workplace(store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    past = [(row["id"], row["description"], row["label"]) for row in PAST]
    write_csv(tmp_path / "past.csv", past, ("id", "text", "label"))
    write_csv(tmp_path / "new.csv", [(row["id"], row["description"]) for row in NEW])
    write_csv(tmp_path / "verdicts.csv", [(NEW[0]["id"], "fraud")], ("id", "label"))
    saved(payments(), tmp_path / "payments.csv")


def test_the_readmes_commands(workplace):
    commands = re.findall(r"^    fraudlang (?!serve)(.*)", README, re.MULTILINE)
    assert len(commands) > 5  # tests/service runs `serve`, which does not end
    for command in commands:
        run(*shlex.split(command, comments=True))


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_python_examples(workplace, page):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    assert examples
    exec("\n".join(examples), {"texts": TEXTS, "labels": LABELS})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
