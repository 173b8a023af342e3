from tests import listings
from tests.payments import payments


def test_any_stored_record_comes_with_its_evidence_and_its_columns_in_order(
    serve, workspace, model_folder, payment_folder
):
    listing = {"zebra crossing": "no", "id": "7", "description": listings.SCAM, "b": "2", "aa": "1"}
    workspace.score([listing], model_folder, source="site")
    scores = workspace.score(payments(), payment_folder, source="bank")
    workspace.label([{"id": "7", "label": "fraud", "note": "by wire"}], reviewer="ann")
    client = serve(model_folder).client("reviewer")

    text = client.get("/site/record?source=site&id=7").json()
    assert [name for name, _ in text["fields"]] == ["zebra crossing", "b", "aa"]
    assert (text["kind"], text["text"], len(text["sentences"])) == ("text", listings.SCAM, 1)
    assert (text["verdict"]["reviewer"], text["verdict"]["note"]) == ("ann", "by wire")
    flagged = scores[scores.flagged].id.iloc[0]
    row = client.get("/site/record", params={"source": "bank", "id": flagged}).json()
    assert [name for name, _ in row["fields"]][:4] == ["id", "when", "amount", "channel"]
    assert (row["kind"], row["verdict"], row["action"]) == ("transactions", None, "review")
    for wrong in ("source=site&id=8", "source=%00&id=%00", f"source=site&id=7&key={row['key']}"):
        assert client.get(f"/site/record?{wrong}").status_code == 404
