"""A store that packs passed rows answers just as one that gives every row its own."""

import random
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from uuid import UUID

import numpy as np
import pandas as pd
import pytest

import fraudlang
from fraudlang.jobs import searching
from fraudlang.store import row_packing, row_packs
from fraudlang.store.ranking import Ranking
from fraudlang.store.search import Place
from fraudlang.store.spot_checks import in_sample, missed_fraud
from tests.payments import payments, saved

FORMATS = Path(__file__).parents[1] / "formats"
ROW = "source, row_id, model, score, flagged, status, bias, fields, label, account, time, key, "
ROW += "risk, action, reasons, contributions, feature_values::text"
QUERIES = (
    *(f"select {ROW} from {view}" for view in ("row_scores", "latest_row_scores")),
    f"select {ROW} from row_score_history",
    "select source, id, model, risk, flagged, label, key from latest_record_scores",
    "select source, id, model, score, risk, action, reasons, threshold, key from decisions",
    "select source, row_id, feature, value, contribution from row_reasons where row_id < '00020'",
    "select source, id, risk, action, key from queue",
    "select source, event_id, label, key from current_verdicts",
    "select source, sum(row_count) from row_batches group by 1",
    "accounts",
    "row_score_distribution",
)
BANDS = """
    select source, model, least(floor(score * 20), 19) / 20 as from_score, count(*) as row_count,
        count(*) filter (where flagged) as flagged
    from row_scores where score is not null group by 1, 2, 3 order by 1, 2, 3
"""


@pytest.fixture(autouse=True)
def small_packs(monkeypatch):
    monkeypatch.setattr(row_packs, "PACK_ROWS", 16)
    monkeypatch.setattr(row_packing, "LEAST_PACKED", 20)


@pytest.fixture(scope="module")
def models(payment_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("second model")
    fraudlang.transactions.train(saved(payments(seed=5), folder / "past.csv"), folder / "model")
    return payment_folder, folder / "model"


def packed(workspace):
    return workspace.sql("select count(*) from packed_scores")[0]["count"]


def answers(workspace):
    found = {query: sorted(map(repr, workspace.sql(query))) for query in QUERIES}
    assert workspace.sql("row_score_distribution") == workspace.sql(BANDS)
    counts = workspace.sql("select source, count(*) from row_scores group by 1")
    totals = {row["source"]: row["table_scores"] for row in workspace.sql("sources")}
    assert all(totals[row["source"]] == row["count"] for row in counts)
    with workspace.store.begin() as connection:
        return found | {"spot checks": missed_fraud(connection)}


def both_ways(workspace, models, tmp_path, monkeypatch, story):
    """Tell a story with packs and without, and compare the stores wherever it yields."""
    told = []
    for least in (20, 10**9):
        monkeypatch.setattr(row_packing, "LEAST_PACKED", least)
        workspace.sql("delete from sources; delete from models; delete from rules", write=True)
        own = [shutil.copytree(one, tmp_path / f"{least}-{n}") for n, one in enumerate(models)]
        told.append([(said, answers(workspace), packed(workspace)) for said in story(*own)])
    for (said, found, _), (expected, wanted, unpacked) in zip(*told, strict=True):
        assert said == expected and unpacked == 0
        for query in wanted:
            assert found[query] == wanted[query], (said, query)
    return [count for *_, count in told[0]]


def case_of(workspace, id, source):
    versions = workspace.case(id, source)
    for version in versions:
        for entry in (*version["decisions"], *version["verdicts"]):
            entry.pop("decided_at" if "decided_at" in entry else "given_at")
    evidence = workspace.sql("row_evidence", {"id": id, "source": source})
    assert evidence
    return versions, evidence


def test_a_week_at_a_bank(workspace, models, tmp_path, monkeypatch):
    rows = payments(400, seed=1).drop(columns="is_fraud")

    def story(first, second):
        workspace.score(rows[:200], first, source="bank")
        yield case_of(workspace, "00007", "bank")
        workspace.score(rows[:200], first, source="bank")
        yield "the same again"
        workspace.score(rows[:200], second, source="bank")
        yield case_of(workspace, "00007", "bank")
        edited = rows[150:].assign(amount=rows.amount + (rows.index == 160))
        workspace.score(edited, first, source="bank")
        yield case_of(workspace, "00160", "bank")
        labels = [{"id": f"{n:05}", "label": n % 2} for n in range(0, 400, 37)]
        yield workspace.label(labels, source="bank")
        scores = [row["score"] for row in workspace.sql("select score from row_scores")]
        workspace.set_threshold(first, threshold=float(np.quantile(scores, 0.7)))
        yield len(workspace.queue(limit=None))
        request = rows[300:301].astype({"when": str}).assign(amount=1.5).to_dict("records")
        yield workspace.answer([request], first, "bank")[0][0]["score"]
        yield workspace.forget(id=["00007", "00300", "00391"])
        workspace.score(rows[330:].assign(who="kim"), first, source="bank", account="who")
        yield workspace.forget(account=["kim"])
        yield workspace.forget(older_than="1d")

    counts = both_ways(workspace, models, tmp_path, monkeypatch, story)
    assert counts[0] == counts[1] > 150 and counts[2] > 300 and counts[-1] == 0
    assert counts[3] > counts[4] > counts[5] > 100


@pytest.mark.parametrize("seed", range(3))
def test_any_order_of_loads(workspace, models, tmp_path, monkeypatch, seed):
    rows = payments(160, seed=2).drop(columns="is_fraud")
    rows["id"] = [f"{n * 2654435761 % 2**32:x}é" for n in range(len(rows))]

    def story(*folders):
        chance = random.Random(seed)
        for step in range(7):
            part = rows[chance.choice((0, 0, 60)) : chance.choice((100, 160))].copy()
            part.loc[chance.sample(list(part.index), chance.choice((0, 0, 4))), "amount"] += step
            part = pd.concat([part, part[: chance.choice((0, 2))]])
            if seed == 1:
                part = part.drop(columns="id")
            elif seed == 2:
                part.loc[part.index % 50 == 11, "id"] = ""
            workspace.score(part, chance.choice(folders), source="bank")
            if step == 4:
                workspace.set_threshold(folders[0], threshold=0.2)
            if step % 3 == 0:
                yield step

    assert min(both_ways(workspace, models, tmp_path, monkeypatch, story)[:2]) > 50


def test_loads_at_once_store_each_row_once(workspace, models):
    rows = payments(300, seed=3)
    parts = [rows, rows, rows[100:], rows[:250].iloc[::-1], rows[7:8], rows[200:203]]

    def load(part):
        with fraudlang.Workspace() as own:
            own.score(part, models[0], source="bank")

    with ThreadPoolExecutor(len(parts)) as pool:
        list(pool.map(load, parts))
    stored = workspace.sql("select row_id from row_score_history order by 1")
    assert [row["row_id"] for row in stored] == list(rows["id"]) and packed(workspace) > 100


def test_a_forgotten_row_leaves_nothing_in_its_pack(workspace, models):
    rows = payments(40, seed=4).assign(channel="shop", terminal_id=9)
    rows.loc[0, ["id", "amount"]] = "zz-quokka", 12.3456
    workspace.score(rows, models[0], source="bank")
    holders = "select from score_packs p where p::text ~ 'quokka' or p::text ~ '12\\.3456'"
    assert workspace.sql(holders.replace("select", "select 1"))
    workspace.forget(id=["zz-quokka"])
    assert not workspace.sql(holders.replace("select", "select 1")) and packed(workspace) > 30


def test_search_finds_each_packed_id_once(workspace, models):
    workspace.score(payments(300, seed=1), models[0], source="bank")
    assert [row["id"] for row in searching.search(workspace.store, "00123")["exact"]] == ["00123"]
    found, read, after = [], 0, {"stage": "events"}
    while after:
        page = searching.search(workspace.store, "001", Place(**after))
        found += [row["id"] for row in page["records"]]
        read, after = read + page["read"], page["next"]
    assert sorted(found) == [id for id in payments(300)["id"] if "001" in id] and read == 300


def test_the_latest_scores_hold_their_share_of_flagged_rows(workspace, models):
    scores = workspace.score(payments(600, seed=1), models[0], source="bank")
    with workspace.store.begin() as connection:
        ranking = Ranking(connection, workspace.load_model(models[0]), None, 200)
        assert ranking.is_partial()
        assert ranking.counts()[:2] == (200, scores["flagged"][-200:].sum())


def test_retraining_reaches_packed_rows_and_their_verdicts(workspace, tmp_path):
    folder, rows = tmp_path / "model", payments(2000, seed=6)
    workspace.train(rows[:1000], folder, kind="transactions")
    workspace.score(rows[1000:].drop(columns="is_fraud"), folder, source="bank")
    assert packed(workspace) > 500
    workspace.label(rows[1000:][["id", "is_fraud"]], source="bank")
    workspace.train(None, folder, from_store=True)
    newest = workspace.rollback(folder, workspace.versions(folder)[-1]["version"])
    assert (newest.training["rows"], newest.training["frauds"]) == (2000, rows["is_fraud"].sum())


@pytest.mark.parametrize("dump", ["format-1/schema-0005.dump", "format-2/schema-0010.dump"])
def test_rows_of_an_earlier_schema_are_not_stored_again(tmp_path, dump):
    folder = (FORMATS / dump).parent
    query = "select row_id, key from row_score_history where source = 'transactions' order by 1, 2"
    with fraudlang.Workspace(home=tmp_path) as workspace:
        workspace.restore(FORMATS / dump)
        before = workspace.sql(query)
        workspace.score(folder / "payments.csv", folder / "transactions", source="transactions")
        assert before and workspace.sql(query) == before
        workspace.score(folder / "payments.csv", folder / "transactions", source="new")
        assert packed(workspace)


def test_the_sample_for_spot_checks_is_the_one_that_postgres_draws(workspace):
    subjects = np.random.default_rng(0).integers(2**63, size=(3000, 2)).astype(">u8")
    listed = ",".join(str(UUID(bytes=own.tobytes())) for own in subjects)
    drawn = workspace.sql(
        f"select mod(uuid_hash(own), 100) = 0 as drawn from unnest('{{{listed}}}'::uuid[]) own"
    )
    assert in_sample(subjects).tolist() == [row["drawn"] for row in drawn]
