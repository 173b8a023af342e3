"""Verdicts and claims over HTTP."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.listings import SCAM, column
from tests.payments import payments


@pytest.fixture
def site(serve, workspace, model):
    rows = [{"id": str(n), "text": f"{SCAM} Offer {n}.", "seller": "sam"} for n in range(24)]
    workspace.score(rows, model, source="site", account="seller")
    return serve()


def post(client, path, **body):
    answer = client.post(path, json=body)
    assert answer.is_success, answer.text
    return answer.json() if answer.content else None


def decisions(client, after=0, **options):
    answer = client.get("/v1/decisions", params={"after": after, **options}).json()
    return answer["decisions"], answer["next"]


def test_a_backend_gives_verdicts_and_follows_them(site, workspace):
    app = site.client("app", "shop")
    one = {"source": "site", "id": 1, "label": True, "reason": "charge\0back"}
    assert [post(app, "/v1/verdicts", **one)["outcome"] for _ in "12"] == ["new", "unchanged"]
    batch = [
        {"id": "2", "label": 0},
        {"id": "1", "label": "Withdrawn"},
        {"account": "sam", "label": "ban"},
    ]
    for _ in "12":
        post(app, "/v1/verdicts", verdicts=batch)
    found, cursor = decisions(app)
    assert [(own["id"] or own["account"], own["label"], own["reviewer"]) for own in found] == [
        ("1", "fraud", "shop"),
        ("2", "legitimate", "shop"),
        ("1", "withdrawn", "shop"),
        ("sam", "banned", "shop"),
    ]
    assert decisions(app, cursor) == ([], cursor)
    assert decisions(app, limit=1) == (found[:1], found[0]["number"])

    post(app, "/v1/verdicts", id="3", label="fraud")
    cursor = decisions(app, cursor)[1]
    workspace.sql("delete from event_versions where event_id = '3'", write=True)
    post(app, "/v1/verdicts", id="4", label="fraud")
    assert [own["id"] for own in decisions(app, cursor)[0]] == ["4"]


def test_bad_verdicts_are_refused_whole(site):
    app = site.client("app")
    good = {"id": "1", "label": "fraud"}
    for status, named, body in (
        (404, "'nope'", {"verdicts": [good, {"id": "nope", "label": 1}]}),
        (404, "'elsewhere'", good | {"source": "elsewhere"}),
        (422, "maybe", good | {"label": "maybe"}),
        (422, "banned", good | {"label": "banned"}),
        (422, "label", good | {"label": None}),
        (422, "label", good | {"label": ""}),
        (422, "key", good | {"key": "7"}),
        (422, "`id`", {"label": "fraud"}),
        (422, "both", {"verdicts": [good, good | {"label": False}]}),
    ):
        answer = app.post("/v1/verdicts", json=body)
        assert (answer.status_code, named in answer.json()["detail"]) == (status, True), answer.text
    lone, as_json = b'{"id": "\\ud800", "label": 1}', {"Content-Type": "application/json"}
    assert app.post("/v1/verdicts", content=lone, headers=as_json).status_code == 422
    assert decisions(app)[0] == []
    assert app.post("/site/queue/next", json={}).status_code == 403
    assert site.client().get("/v1/decisions").status_code == 401


def test_reviewers_on_two_servers_share_no_record_and_a_reader_misses_no_verdict(site, serve):
    other = serve()
    other.secrets = site.secrets
    clients = [own.client("reviewer", f"r{n}") for n, own in enumerate([site, other] * 2)]

    def work(client):
        done = []
        while record := post(client, "/site/queue/next")["record"]:
            post(client, "/site/verdicts", label=True, records=[record])
            done.append(record["id"])
        return done

    app, read, cursor = site.client("app"), [], 0
    with ThreadPoolExecutor() as pool:
        working = [pool.submit(work, client) for client in clients]
        is_over = False
        while not is_over:
            is_over = all(own.done() for own in working)
            found, cursor = decisions(app, cursor)
            read += [own["id"] for own in found]
    done = [id for own in working for id in own.result()]
    assert sorted(done) == sorted(read) == sorted(map(str, range(24)))


def test_a_verdict_on_many_is_taken_back_except_where_a_colleague_came_later(site):
    ann, bob = site.client("reviewer", "ann"), site.client("reviewer", "bob")
    records = [{"source": "site", "id": id} for id in "12"]
    given = post(ann, "/site/verdicts", label=True, records=records, accounts=[{"account": "sam"}])
    assert bob.post("/site/verdicts", json={"label": False, "records": records}).status_code == 409
    seen = given["verdicts"][0]["number"]
    post(bob, "/site/verdicts", label=False, records=[records[0] | {"seen": seen}])
    undone = post(ann, "/site/verdicts/undo", **ann.get("/site/verdicts/last").json())
    assert [own["id"] for own in undone["restored"]] == ["2", "sam"]
    assert column("select reviewer from current_verdicts") == ["bob"]


def test_an_escalation_goes_to_another_lead_and_is_forgotten_with_its_record(site, workspace):
    lea, leo = site.client("lead", "lea"), site.client("lead", "leo")
    record = post(lea, "/site/queue/next")["record"]
    for _ in "12":
        post(lea, "/site/queue/escalate", **record, note="rang 555 0100")
    assert post(lea, "/site/queue/next")["record"]["id"] != record["id"]
    assert post(leo, "/site/queue/next")["record"]["id"] == record["id"]
    shown = leo.get("/site/record", params={name: record[name] for name in ("source", "id")})
    assert shown.json()["escalation"]["note"] == "rang 555 0100"
    workspace.forget(account="sam")
    assert column("select note from escalations") == []
    assert post(leo, "/site/queue/next")["record"] is None


def test_spot_checks_are_worked_beside_a_long_queue_and_alone_make_the_estimate(
    site, workspace, payment_folder
):
    scores = workspace.score(payments(5000, seed=1), payment_folder, source="bank")
    ann, kinds = site.client("reviewer"), []
    rows = ann.get("/site/queue?kind=row").json()["records"]
    assert {(own["source"], " is " in own["headline"]) for own in rows} == {("bank", True)}
    risks = [own["risk"] for own in ann.get("/site/queue").json()["records"]]
    assert risks == sorted(risks, reverse=True)
    assert post(ann, "/site/queue/next", kind="text")["record"]["source"] == "site"
    for _ in range(20):
        record = post(ann, "/site/queue/next")["record"]
        post(ann, "/site/verdicts", label=False, records=[record])
        kinds.append(record["is_spot_check"])
    assert kinds == ([False] * 9 + [True]) * 2

    found_by_search = scores[~scores.flagged].id[:300]
    judged = set(column("select event_id from current_verdicts"))
    frauds = [*scores[scores.flagged].id, *(id for id in found_by_search if id not in judged)]
    workspace.label([{"id": id, "label": "fraud"} for id in frauds], source="bank")
    missed = ann.get("/site/queue/missed").json()
    assert (missed["checked"], missed["frauds"], missed["share"]) == (2, 0, None)

    checked = 2
    while record := post(ann, "/site/queue/next", source="bank")["record"]:
        assert record["is_spot_check"]
        checked += 1
        post(ann, "/site/verdicts", label=checked == 7, records=[record])
    missed = ann.get("/site/queue/missed").json()
    share, low, high = missed["share"]
    assert 30 <= checked == missed["checked"] <= 70
    assert low < share == pytest.approx(1 / checked) and share < high
    assert column("select count(*) from scores where flagged and not is_text") == [
        scores.flagged.sum()
    ]


def test_a_retry_or_a_reloaded_file_undoes_no_correction_by_a_reviewer(site, workspace):
    app, ann = site.client("app"), site.client("reviewer", "ann")

    def give():
        workspace.label([{"id": "2", "label": "fraud"}], source="site")
        return post(app, "/v1/verdicts", id="1", label="fraud")["outcome"]

    give()
    for given in decisions(app)[0]:
        record = {"source": "site", "id": given["id"], "seen": given["number"]}
        post(ann, "/site/verdicts", label=False, records=[record])
    assert give() == "unchanged"
    assert column("select label from current_verdicts") == [False, False]
    assert len(decisions(app)[0]) == 4
    assert post(app, "/v1/verdicts", id="1", label="fraud", reason="new")["outcome"] == "changed"
