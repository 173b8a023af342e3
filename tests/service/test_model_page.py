import shutil
import time
from dataclasses import replace

import psutil
import pytest
from playwright.sync_api import expect

from fraudlang.jobs import reporting, retraining
from tests.listings import NEW_FILE, PAST_FILE, SCAM, column
from tests.pages import contents
from tests.payments import payments


@pytest.fixture
def folder(model_folder, tmp_path):
    return shutil.copytree(model_folder, tmp_path / "listings")


@pytest.fixture
def site(serve, workspace, folder, payment_folder):
    workspace.sql("delete from retrainings", write=True)
    workspace.score(NEW_FILE, folder, source="site")
    workspace.score([{"id": "<blank>", "title": "", "description": ""}], folder, source="site")
    return serve(folder, payment_folder)


def fits(page):
    return page.evaluate(
        "[document.documentElement, document.querySelector('.view')]"
        ".every(own => own.scrollWidth <= own.clientWidth)"
    )


def ended(client, model="listings"):
    for _ in range(1200):
        found = client.get("/site/model/retraining", params={"model": model}).json()
        if found["state"] != "running":
            return found
        time.sleep(0.1)
    raise TimeoutError


def trainer():
    """The child of this process that retrains."""
    for _ in range(200):
        for child in psutil.Process().children():
            if child.status() != "zombie" and "fraudlang.jobs.retraining" in child.cmdline():
                return child
        time.sleep(0.02)
    raise TimeoutError


def test_the_live_pages_say_what_the_export_does(site, workspace, folder, tmp_path, monkeypatch):
    def live():
        return site.client("reviewer").get("/site/model?model=listings").json()

    found, exported = live(), contents(folder, tmp_path)
    assert found == {name: exported[name] for name in found}
    assert [own["id"] for own in found["unscored"]] == ["<blank>"]
    monkeypatch.setattr(reporting, "LATEST", 5)
    assert (live()["latest_only"], live()["score_drift"]["events"]) == (5, 4)


@pytest.mark.parametrize("width", [1280, 390])
def test_a_lead_sets_thresholds_from_costs(site, visit, workspace, folder, width):
    page = visit(site, "lead", at="#model", width=width)
    expect(page.locator(".unscored tbody")).to_contain_text("<blank>")
    before, setting = workspace.load_model(folder).threshold, page.get_by_text("Set the thresholds")
    page.get_by_label("Cost of a miss").fill("99")
    page.get_by_label("Cost of a false alarm").fill("1")
    page.keyboard.press("Enter")
    (above,) = column("select count(*) from scores where coalesce(store_risk, score) > 0.01")
    expect(page.locator("#effect .now td").last).to_have_text(str(above))
    page.get_by_label("Block threshold").select_option("score")
    expect(setting).to_have_count(0)  # the effect was that of other thresholds
    page.get_by_label("Block above").fill("0.5")
    page.keyboard.press("Enter")
    expect(page.locator("#effect .now")).to_have_count(2)
    assert fits(page) and workspace.load_model(folder).threshold == before
    setting.click()
    expect(page.locator(".model-head")).to_contain_text("above 0.01, set for costs of 99 a miss")
    expect(page.get_by_text("The threshold has changed since this test.")).to_be_visible()
    assert len(workspace.queue()) == above
    new = [{"id": "n", "title": "Work", "description": SCAM}]
    assert workspace.score(new, folder, source="site")[0]["action"] == "block"

    page.get_by_role("combobox", name="Model").select_option("model")
    expect(page.locator(".model-head")).to_contain_text("transactions-")
    page.get_by_role("button", name="See its effect").click()
    expect(page.locator("#effect")).to_contain_text("as a fixed score")
    page.locator("#tab-drift").click()
    expect(page.get_by_text("Nothing is scored yet.")).to_be_visible()


def test_a_lead_retrains_and_rolls_back(site, visit, workspace, folder, monkeypatch):
    monkeypatch.setattr(retraining, "NICENESS", 0)  # other work must not stall this test
    first = workspace.train(PAST_FILE, folder).version  # so that the store holds its records
    workspace.label([{"id": own["id"], "label": "fraud"} for own in workspace.queue()])
    page, lead = visit(site, "lead", "lena", at="#model", width=390), site.client("lead")
    page.get_by_role("button", name="Retrain from the verdicts").click()
    expect(page.locator("#retraining")).to_contain_text("is running")
    wish = {"model": "listings", "version": first}
    for path in ("retrain", "make-live", "set-thresholds"):
        assert lead.post(f"/site/model/{path}", json=wish).status_code == 409
    assert ended(lead)["state"] == "live"
    expect(page.locator("#retraining")).to_contain_text("which went live", timeout=15_000)
    assert workspace.load_model(folder).version != first
    assert lead.post("/site/model/set-thresholds", json=wish).status_code == 409

    page.get_by_text("Beside the live one").first.click()
    expect(page.locator("details[open]")).to_contain_text("average precision")
    expect(page.locator(".version").first).to_contain_text("At the threshold set in training")
    assert fits(page)
    page.get_by_role("button", name="Make live").first.click()
    page.get_by_role("button", name="Yes, make live").click()
    expect(page.locator(".model-head")).to_contain_text(first)
    assert workspace.load_model(folder).version == first


def test_a_version_that_was_held_back_says_why(site, visit, workspace, folder):
    live = workspace.load_model(folder)
    worse = replace(live, training=live.training | {"held_back": "It ranks worse."})
    worse = replace(worse, saved_as=("0" * 12, live.decision.shift), trained_at=None)
    worse.save(folder, live=False)
    page = visit(site, "reviewer", at="#model")
    expect(page.locator("#versions li").first).to_contain_text("held back: It ranks worse.")
    for name in ("Make live", "Retrain from the verdicts"):
        expect(page.get_by_role("button", name=name)).to_have_count(0)


def test_a_retraining_that_dies_or_is_stopped_blocks_nothing(site, workspace):
    lead, wish = site.client("lead"), {"model": "listings"}
    workspace.sql(  # as a service that was killed leaves it
        "insert into retrainings (name, attempt, author, state, seen_at) "
        "values ('listings', gen_random_uuid(), 'lena', 'running', now() - interval '1 minute')",
        write=True,
    )
    assert ended(lead)["state"] == "failed"
    assert lead.post("/site/model/retrain", json=wish).status_code == 204
    trainer().kill()
    assert "killed" in ended(lead)["problem"]
    assert lead.post("/site/model/retrain", json=wish).status_code == 204
    child = trainer()
    lead.post("/site/model/stop-retraining", json=wish)
    assert child.nice() > psutil.Process().nice()
    child.wait(120)
    assert ended(lead)["state"] == "stopped"


def test_table_rows_have_drift_and_name_the_unscorable(site, workspace, payment_folder):
    rows = payments(60, seed=1).drop(columns="is_fraud").astype({"amount": str})
    rows.loc[3, "amount"] = "much"
    workspace.score(rows, payment_folder, source="pay")
    found = site.client("reviewer").get("/site/model?model=model").json()
    assert found["score_drift"]["events"] > 0 and found["patterns"]["raising"]
    assert ["much" in own["status"] for own in found["unscored"]] == [True]


def test_roles_and_bad_wishes(site, workspace, folder):
    wish = {"model": "listings", "version": workspace.load_model(folder).version}
    for path in ("set-thresholds", "make-live", "retrain", "stop-retraining"):
        assert site.client("reviewer").post(f"/site/model/{path}", json=wish).status_code == 403
    assert site.client("app").get("/site/model?model=listings").status_code == 403
    for path, more, status, reason in (
        ("set-thresholds", {"goal": {"miss_cost": 5}}, 422, "together"),
        ("set-thresholds", {"goal": {"recall": 2}}, 422, "recall"),
        ("try-thresholds", {"goal": {"base_rate": 0.1}}, 422, "base_rate"),
        ("try-thresholds", {"block": 0.9, "block_precision": 0.9}, 422, "block"),
        ("make-live", {"version": "\0"}, 404, "no such version"),
        ("retrain", {"model": "\0"}, 404, "listings"),
    ):
        answer = site.client("lead").post(f"/site/model/{path}", json=wish | more)
        assert answer.status_code == status and reason in answer.json()["detail"]


def test_a_transaction_model_retrains(serve, workspace, tmp_path, monkeypatch):
    monkeypatch.setattr(retraining, "NICENESS", 0)
    workspace.train(payments(), tmp_path / "cards", kind="transactions")
    workspace.score(payments(300, seed=1), tmp_path / "cards", source="pay")
    lead = serve(tmp_path / "cards").client("lead")
    assert lead.post("/site/model/retrain", json={}).status_code == 204
    found = ended(lead, "cards")
    assert found["problem"] is None
    assert found["version"] == workspace.versions(tmp_path / "cards")[-1]["version"]
