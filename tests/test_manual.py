"""The manual's examples run as they are written, and do what the pages say."""

import re
import subprocess
from contextlib import contextmanager
from pathlib import Path

import click
import httpx
import pytest

import fraudlang
from fraudlang.cli import commands
from tests.listings import (
    COMMAND,
    LABELS,
    NEW,
    PAST,
    PAST_FILE,
    ROOT,
    SCAM,
    TEXTS,
    column,
    parse_csv,
    run,
    write_csv,
)
from tests.payments import payments, read_scores, saved
from tests.transcripts import assert_printed_as_shown, steps_in

README = (ROOT / "README.md").read_text("utf-8")
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
MODEL = "models/listings"


@pytest.fixture
def workplace(store, tmp_path, monkeypatch):
    """A folder with the files that the pages name."""
    monkeypatch.chdir(tmp_path)
    past = [(row["id"], row["description"], row["label"]) for row in PAST]
    write_csv(tmp_path / "past.csv", past, ("id", "text", "label"))
    write_csv(tmp_path / "new.csv", [(row["id"], row["description"]) for row in NEW])
    write_csv(tmp_path / "verdicts.csv", [(NEW[0]["id"], "fraud")], ("id", "label"))
    saved(payments(), tmp_path / "payments.csv")
    (tmp_path / "fraudlang").mkdir()
    (tmp_path / "fraudlang/demo").symlink_to(PAST_FILE.parent)


@contextmanager
def serving(arguments):
    """Run `serve` on a free port, and give a client that has opened the link that it prints."""
    with subprocess.Popen([*COMMAND, *arguments, "--port=0"], stdout=subprocess.PIPE) as server:
        try:
            link = httpx.URL(server.stdout.read1().decode().split()[-1])
            with httpx.Client(base_url=link.join("/"), timeout=60, trust_env=False) as client:
                client.get(link, follow_redirects=True).raise_for_status()
                yield client
        finally:
            server.terminate()


def waiting(client):
    return {row["id"] for row in client.get("/site/queue").json()["records"]}


def check_transcript(step):
    assert_printed_as_shown(run(*step.arguments, interleaved=True).stdout, step.shown)


def test_the_tutorial(workplace):
    page = (ROOT / "docs/tutorial.md").read_text("utf-8")
    assert len(steps := steps_in(page)) > 5
    for step in steps:
        if step.arguments[0] == "serve":
            with serving(step.arguments) as client:
                assert waiting(client) == set(re.search(r"(\d+) and (\d+) are wait", page).groups())
        else:
            check_transcript(step)
    assert fraudlang.sql("select * from events") == []


def test_what_the_readme_shows(workplace):
    assert (steps := [step for step in steps_in(README) if step.shown])
    for step in steps:
        check_transcript(step)


def test_the_readmes_commands(workplace):
    # tests/service/test_running.py opens the live demo in a browser.
    steps = [own for own, shown in steps_in(README) if not shown and own != ["serve", "--demo"]]

    def next_arguments(name):
        assert " ".join(steps[0]).startswith(name), "The README has changed: check its result here."
        return steps.pop(0)

    def output_of(name):
        return run(*next_arguments(name)).stdout

    trained = run(*next_arguments("train"), interleaved=True).stdout
    first = fraudlang.load_model(MODEL)
    assert f"{first.validation['average_precision']:.3f}" in trained

    output_of("score")
    scores = read_scores("scores.csv").set_index("id")
    assert list(scores.index) == [row["id"] for row in NEW]
    assert scores.flagged["new-01"] and scores.flagged.mean() < 0.6

    explained = output_of("explain")
    assert re.match(r"Score \S+: flagged", explained) and "registration fee" in explained

    top = [row["event_id"] for row in parse_csv(output_of("sql"))]
    assert list(scores.score[top]) == pytest.approx(list(scores.score.nlargest(10)))

    backend = {"Authorization": f"Bearer {output_of('users add').strip()}"}
    with serving(next_arguments("serve")) as client:
        for number in range(8):
            body = {"id": f"live-{number}", "text": f"{SCAM} Case {number}."}
            assert client.post("/v1/score", json=body, headers=backend).json()["action"] == "review"
        assert {"new-01", "live-0"} <= waiting(client)

    assert parse_csv(output_of("waves"))[0]["example_id"].startswith("live-")

    output_of("report")
    assert '"new-01"' in Path("queue.html").read_text("utf-8")

    output_of("label")
    assert column("select event_id from current_verdicts where label") == [NEW[0]["id"]]

    output_of("rule add")
    (ruled,) = fraudlang.score([{"id": "r", "text": "We pay a small fee."}], MODEL)
    assert ruled["action"] == "review" and "'fees'" in ruled["reasons"]

    output_of("train --from-store")
    retrained = fraudlang.load_model(MODEL)
    assert retrained.training["fraudulent"] == first.training["fraudulent"] + 1

    listed = [row["version"] for row in parse_csv(output_of("versions"))]
    assert listed == [first.version, retrained.version]

    output_of("threshold")
    assert fraudlang.load_model(MODEL).threshold != retrained.threshold

    output_of("transactions train")
    output_of("transactions score")
    flagged, frauds = read_scores("payment-scores.csv").flagged, payments().is_fraud
    assert frauds[flagged].mean() > 0.7 and flagged[frauds == 1].mean() > 0.5
    assert steps == []


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_python_examples(workplace, page):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    names = {"texts": TEXTS, "labels": LABELS}
    exec(examples[0], names)
    scores = names["scores"].set_index("id")
    assert list(scores.index) == [row["id"] for row in NEW] and scores.flagged["new-01"]
    assert column("select count(*) from event_scores where source = 'site'") == [len(NEW)]
    exec("\n".join(examples[1:]), names)


def leaves(command, path):
    if isinstance(command, click.Group):
        for name, child in command.commands.items():
            yield from leaves(child, f"{path} {name}")
    else:
        yield pytest.param(path, command, id=path)


@pytest.mark.parametrize(("path", "command"), list(leaves(commands, "fraudlang")))
def test_every_command_and_option_is_in_the_manual(path, command):
    manual = "\n".join(page.read_text("utf-8") for page in (ROOT / "docs").glob("*.md"))
    options = [option for option in command.params if isinstance(option, click.Option)]
    names = [path, *(max(option.opts, key=len) for option in options)]
    assert [name for name in names if not re.search(rf"(?<![\w-]){name}(?![\w-])", manual)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
