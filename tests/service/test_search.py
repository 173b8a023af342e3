import random

import pytest

from fraudlang.jobs import searching
from fraudlang.store import search
from tests.listings import HONEST
from tests.payments import payments


def answers(client, q):
    after = None
    while True:
        answer = (
            client.post("/site/search", json={"q": q, "after": after}).raise_for_status().json()
        )
        yield answer
        if (after := answer["next"]) is None:
            return


def found(client, q):
    return [own for answer in answers(client, q) for own in answer["exact"] + answer["records"]]


def ids(client, q):
    return [own["id"] for own in found(client, q)]


def test_search_reads_whole_texts_and_all_columns(serve, workspace, model_folder):
    rows = [
        ("552", HONEST, "", "ann"),
        ("1329", "Call extension 552 for the sofa.", "", "bob"),
        ("long", f"{HONEST} " * 60 + "Add me on SKYPE\n today.", "", "bob"),
        ("column", HONEST, "via Skype", "bob"),
        ("hidden", "Reach me on sky\u200bpe please.", "", "bob"),
        ("signs", 'Take 50% off a_b, it\'s "C:\\new" (ΟΔΟΣ École).', "", "Seller-9"),
    ]
    listings = [
        dict(zip(("id", "description", "extra", "seller"), own, strict=True)) for own in rows
    ]
    workspace.score(listings, model_folder, source="site", account="seller")
    client = serve(model_folder).client("reviewer")

    assert sorted(ids(client, "skype")) == ["column", "hidden", "long"]
    assert ids(client, " 552 ") == ["552", "1329"]
    for phrase in ("%", "_", "'s \"c:\\", "\\", "(οδος éCOLE)", "seller-9"):
        assert ids(client, phrase) == ["signs"], phrase
    assert ids(client, ".*") == ids(client, "5_2") == ids(client, "\0") == []
    passage = found(client, "skype today")[0]["passage"]
    assert (passage["before"][-10:], passage["found"]) == ("Add me on ", "SKYPE\n today")
    assert next(answers(client, "ANN"))["accounts"] == ["ann"]
    for wrong in ({"q": " "}, {"q": "a" * 9999}, {"q": "a", "after": {"stage": "x"}}):
        assert client.post("/site/search", json=wrong).status_code == 422
    assert (
        serve(model_folder).client("app").post("/site/search", json={"q": "a"}).status_code == 403
    )


@pytest.mark.parametrize("seconds", [0, 60])
def test_pages_of_results_miss_nothing(
    serve, workspace, model_folder, payment_folder, monkeypatch, seconds
):
    monkeypatch.setattr(searching, "SECONDS", seconds)
    monkeypatch.setattr(searching, "PAGE", 7)
    monkeypatch.setattr(search, "STEP", 11)
    words = random.Random(1).choices(["phone", "sofa", "lamp"], k=40)
    listings = [{"id": f"t{n}", "description": f"A {own} for sale."} for n, own in enumerate(words)]
    workspace.score(listings, model_folder, source="site")
    table = payments(120)
    workspace.score(table, payment_folder, source="bank")
    client = serve(model_folder).client("reviewer")

    expected = [own["id"] for own in listings if "phone" in own["description"]]
    expected += list(table.id[table.channel == "phone"])
    assert sorted(ids(client, "PHONE")) == sorted(expected)
    assert sum(own["read"] for own in answers(client, "nowhere")) == 160
    assert table.id[3] in ids(client, str(table.amount[3]))
