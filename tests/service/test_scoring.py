import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import fraudlang
from tests import listings
from tests.listings import HONEST, NEW, SCAM, column
from tests.payments import payments

COMPARED = ("id", "score", "risk", "action", "flagged", "status", "reasons")


def post(client, body, status=200, **query):
    response = client.post("/v1/score", json=body, params={"source": "site"} | query)
    assert response.status_code == status, response.text
    return response.json()


def same(answers, expected):
    for answer, row in zip(answers, expected, strict=True):
        assert {n: answer[n] for n in COMPARED} == pytest.approx({n: row[n] for n in COMPARED})


def test_texts_get_the_commands_results_alone_at_once_or_in_a_batch(serve, model_folder, workspace):
    client = serve(model_folder).client("app")
    records = [*NEW, {"id": "blank", "description": "<p></p>"}]
    records.append({"id": "foreign", "description": listings.SPANISH})
    expected = workspace.score(records, model_folder, source="file")
    same([post(client, record) for record in records], expected)
    same(post(client, {"records": records}, source="batch")["records"], expected)
    with ThreadPoolExecutor(8) as pool:
        same(pool.map(lambda record: post(client, record, source="at once"), records), expected)
    assert post(client, {"records": []}) == {"records": []}
    assert column("select count(*) from latest_scores group by source") == [len(records)] * 4


def test_a_retry_doubles_nothing_and_an_edit_replaces(serve, model_folder):
    client = serve(model_folder).client("app")
    bodies = [{"id": 7, "description": SCAM}, {"description": SCAM, "city": "Oslo"}] * 6
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda body: post(client, body), bodies))
    assert answers == answers[:2] * 6 and answers[0]["id"] == "7"
    for view in ("event_history", "decisions", "queue"):
        assert column(f"select count(*) from {view}") == [2]
    post(client, {"ID": "7", "Description": HONEST})
    assert column("select description from latest_scores where event_id = '7'") == [HONEST]
    assert column("select id from queue") == [answers[1]["id"]]


def test_two_versions_that_arrive_together_are_an_edit(workspace, model_folder):
    versions = [{"id": "7", "description": text} for text in (SCAM, HONEST)]
    outcomes = workspace.answer([versions[0], {"id": "8"}, versions[1]], model_folder, "site")
    assert "'description'" in str(outcomes[1])
    assert column("select description from latest_scores") == [HONEST]


def test_verdicts_rules_thresholds_and_versions_act_on_the_next_request(serve, workspace, tmp_path):
    first = workspace.train(listings.PAST_FILE, folder := tmp_path / "m")
    client = serve(folder, account="seller").client("app")
    text = f"{HONEST} Ring 020 7946 0321."
    assert post(client, {"id": "1", "description": text, "seller": "a"})["action"] == "pass"
    workspace.label([{"id": "1", "label": "fraud"}], source="site")
    caught = post(client, {"id": "2", "description": text, "seller": "b"})
    assert caught["action"] == "review" and "confirmed fraud '1'" in caught["reasons"]

    other = {"id": "3", "description": "Our choir rehearses on Thursday evenings."}
    assert post(client, other)["action"] == "pass"
    workspace.set_threshold(folder, threshold=0)
    assert post(client, other)["action"] == "review"
    workspace.add_rule("choirs", "block", phrase="choir")
    assert post(client, other)["action"] == "block"
    second = workspace.train(listings.PAST_FILE, folder, seed=5)
    assert post(client, other)["model"] == second.version != first.version

    folder.rename(tmp_path / "moved")
    workspace.forget("site")
    assert post(client, other)["model"] == second.version
    assert column("select event_id from events where source = 'site'") == ["3"]


def test_optional_columns_may_be_absent_and_formats_are_each_requests_own(workspace, tmp_path):
    numbers = random.Random(0)
    rows = [
        row | {"price": f"{numbers.uniform(1, 30) + 900 * (row['label'] == 'fraud'):.2f}"}
        for row in listings.PAST
    ]
    model = workspace.train(rows, tmp_path / "m", text=["title", "description"], feature="price")
    whole = {"id": "1", "title": "", "description": SCAM, "price": ""}
    prices = ["1.250", "12,50", 1.25, "12.5", "dear"]
    asked = [whole | {"id": str(price), "price": price} for price in prices]
    *priced, refused, bare = workspace.answer([*asked, {"description": SCAM}], model, "site")
    assert [own[0]["score"] for own in priced[:2]] == [own[0]["score"] for own in priced[2:]]
    assert "'price' takes a number" in str(refused)
    assert bare[0]["absent"] == ("title", "price")
    assert bare[0]["score"] == workspace.score([whole], model, store=False)[0]["score"]


@pytest.mark.parametrize("options", [{}, {"entity": "terminal_id", "account": "terminal_id"}])
def test_transactions_one_by_one_get_the_results_of_their_file(serve, workspace, tmp_path, options):
    rows = payments().astype({"when": str}).replace({np.nan: None}).to_dict("records")
    past, new = rows[:-40], [own | {"is_fraud": None} for own in rows[-40:]]
    new[5:5] = [new[4] | {"id": f"twin {n}"} for n in range(2)]  # as in card testing
    new += [new[4] | {"id": "after", "when": new[-1]["when"]}]
    model = workspace.train(past, tmp_path / "m", kind="transactions", **options)
    expected = workspace.score(new, model, source="file")
    values = "select feature_values::text from latest_row_scores order by row_id"
    features = column(values)
    workspace.forget("file")

    client = serve(tmp_path / "m").client("app")
    answers = [post(client, row) for row in new]
    assert post(client, new[5])["score"] == answers[5]["score"]
    assert [own["score"] for own in answers] == pytest.approx([own["score"] for own in expected])
    same(answers[7:], expected[7:])  # in a file, rows of one moment have no order
    assert column(values) == features

    assert "'amount'" in post(client, new[0] | {"amount": "lots"}, 422)["detail"]
    (answer,) = post(client, {"records": [new[0] | {"amount": "lots"}]})["records"]
    assert answer["score"] is None and "amount" in answer["status"]
    del new[0]["amount"]
    assert "'amount'" in post(client, new[0], 422)["detail"]


def test_bad_input_is_named_and_stores_nothing(serve, model_folder):
    client = serve(model_folder).client("app")
    for body, query, status, named in [
        (b"{", {}, 400, "JSON"),
        (b"\xff\xfe{", {}, 400, "JSON"),
        (b"[]", {}, 422, "records"),
        (b'{"title": "x"}', {}, 422, "'description'"),
        (b'{"description": ["a"]}', {}, 422, "'description'"),
        (b'{"records": [{"description": "a"}, {}]}', {}, 422, "Record 2"),
        (b'{"records": [1]}', {}, 422, "records"),
        (b'{"records": [], "source": "a"}', {}, 422, "source"),
        (b'{"description": "a", "x": ' + b"[" * 20_000 + b"]" * 20_000 + b"}", {}, 422, "nested"),
        (b'{"description": "a"}', {"source": "\0"}, 422, "source"),
        (b'{"description": "a"}', {"model": "other"}, 404, "model"),
        (b" " * (4 * 2**20 + 1), {}, 413, "Too Large"),
    ]:
        response = client.post("/v1/score", content=body, params=query)
        assert (response.status_code, named in response.text) == (status, True), response.text
    assert fraudlang.sql("select from events") == []


def test_odd_text_is_kept_as_typed(serve, model_folder):
    body = rb'{"id": 1e5, "description": "Pay \u0000 now \ud83d\n\\.", "\u0000": NaN, "": 1}'
    answer = serve(model_folder).client("app").post("/v1/score", content=body).json()
    assert (answer["id"], answer["status"]) == ("1e5", "ok")
    assert column("select description from events") == ["Pay ␀ now \ufffd\n\\."]
    assert column("select source from events") == [model_folder.name]


def test_a_subject_is_read_as_in_a_file(serve, model_folder, workspace):
    records = [{"id": "a", "subject": SCAM, "description": "See below"}]
    expected = workspace.score(records, model_folder, source="file")
    same([post(serve(model_folder).client("app"), records[0])], expected)
    assert expected[0]["flagged"]
