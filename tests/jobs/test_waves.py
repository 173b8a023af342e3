"""Waves and similar events. The messages here are model-written."""

import random
from datetime import UTC, datetime, timedelta

import pytest

import fraudlang
from fraudlang import FraudlangError
from fraudlang.jobs import similar, waves
from fraudlang.linking.waves import find_waves
from tests.listings import TEXTS, parse_csv, run, write_csv

PARCELS = [
    "Your parcel is held at our depot because a customs charge is unpaid. Settle it today at "
    "parcel-release.example.com or the courier will return it to the sender.",
    "We could not deliver your package, as customs duty is owed. Pay the small charge at "
    "parcel-release.example.com and our courier will bring it tomorrow.",
    "Courier notice: a shipment in your name waits at the depot. An unpaid customs charge must be "
    "settled within two days, or the parcel goes back to its sender.",
    "Delivery failed! The package addressed to you is stuck in customs. To release the parcel from "
    "our depot, pay the outstanding duty using the link we sent.",
    "Final reminder from the courier: your shipment will be returned to the sender unless the "
    "customs duty on the package is paid before noon on Friday.",
    "Hello, our driver tried to deliver a parcel but postage and duty were unpaid. It is now held "
    "at the depot until you settle the charge and book a new delivery.",
]
TEMPLATE = (
    "Thank you for shopping with Greenleaf Grocers. Order {} has been packed and can be collected "
    "from the desk by the main entrance at any time before closing this evening."
)
CHATTER = ["ok", "Sorry, I'll call later", "Sorry, I'll call later in a meeting", "👍"]
DAY = datetime(2021, 5, 20, 12, tzinfo=UTC)


def records(prefix, texts, time=None):
    rows = [{"id": f"{prefix}{number}", "text": text} for number, text in enumerate(texts)]
    return [row | {"time": time.isoformat()} for row in rows] if time else rows


def templates(count):
    return [TEMPLATE.format(random.Random(number).randrange(10**5)) for number in range(count)]


def parcel_waves(workspace, *since, **options):
    return [wave for wave in workspace.waves(*since, **options) if "parcel" in wave["words"]]


@pytest.fixture
def score(workspace, model_folder):
    def scoring(rows, source="site"):
        timed = {"time": "time"} if "time" in rows[0] else {}
        workspace.score(rows, model_folder, source=source, **timed)

    return scoring


def test_a_reworded_scam_outranks_chatter_and_a_steady_template():
    ordinary = templates(60) + CHATTER * 30
    (wave,) = find_waves(PARCELS + ordinary + TEXTS[:3], templates(60) + TEXTS)
    assert sorted(wave.members) == [0, 1, 2, 3, 4, 5]
    assert {"parcel", "customs"} <= set(wave.words)


def test_a_flood_of_copies_and_a_reworded_scam_are_two_waves():
    found = find_waves(PARCELS + templates(200), TEXTS)
    assert sorted(len(wave.members) for wave in found) == [6, 200]


def test_a_template_that_multiplies_is_a_wave():
    (wave,) = find_waves(templates(60) + CHATTER * 10, templates(3) + CHATTER * 25)
    assert (len(wave.members), wave.before) == (60, 3)


@pytest.mark.parametrize("others", [[], CHATTER * 30])
def test_waves_need_no_background(others):
    (wave,) = find_waves(PARCELS + others, [])
    assert sorted(wave.members) == [0, 1, 2, 3, 4, 5]


@pytest.mark.parametrize("recent", [[], ["", "👍", "!"], PARCELS[:1], PARCELS[:1] * 2])
def test_too_little_is_no_wave(recent):
    assert list(find_waves(recent, [])) == []


def test_a_wave_is_listed_until_it_is_judged(workspace, score):
    score(records("p", PARCELS) + records("c", CHATTER))
    workspace.label([{"id": "p0", "label": "fraud"}])
    (wave,) = workspace.waves()
    assert list(wave) == list(waves.COLUMNS)
    assert (wave["size"], wave["unjudged"], wave["fraud"], wave["before"]) == (6, 5, 1, 0)
    assert "site example.com (2)" in wave["contacts"]
    assert wave["example"] == PARCELS[int(wave["example_id"][1:])]
    flagged = workspace.sql("select from latest_scores where flagged and event_id ~ '^p'")
    assert wave["flagged"] == len(flagged)
    workspace.label([{"id": id, "label": "fraud"} for id in wave["ids"].split(", ")])
    assert workspace.waves() == []


def test_the_period_ends_at_the_latest_record_that_is_not_in_the_future(workspace, score):
    score(records("p", PARCELS, DAY - timedelta(days=3)))
    score(records("typo", ["ok"], DAY.replace(year=2121)))
    assert parcel_waves(workspace, "30m")
    score(records("c", CHATTER, DAY))
    assert not parcel_waves(workspace)
    assert parcel_waves(workspace, "4d")


def test_another_export_neither_doubles_nor_renews_a_record(workspace, model_folder, tmp_path):
    def export(name, texts):
        workspace.score(write_csv(tmp_path / name, enumerate(texts)), model_folder)

    export("monday.csv", PARCELS)
    export("copy.csv", PARCELS)
    assert [wave["size"] for wave in workspace.waves()] == [6]
    workspace.sql("update event_versions set stored_at = now() - interval '2 days'", write=True)
    export("wednesday.csv", PARCELS + CHATTER)
    assert workspace.waves() == workspace.waves(source="wednesday.csv") == []


def test_an_edited_record_counts_once(workspace, score):
    score(records("p", PARCELS))
    score(records("p", [f"{PARCELS[0]} Hurry."]))
    assert [wave["size"] for wave in workspace.waves()] == [6]
    assert [row["id"] for row in workspace.similar(text=PARCELS[0])].count("p0") == 1


def test_training_events_are_background_however_lately_stored(workspace, score, tmp_path):
    past = [row | {"label": "fraud"} for row in records("t", TEXTS[:20])]
    past += [row | {"label": "legitimate"} for row in records("u", TEXTS[20:40] + templates(40))]
    score(records("p", PARCELS, DAY) + records("g", templates(6), DAY))
    score(records("e", TEXTS[40:], DAY - timedelta(days=2)))
    assert len(workspace.waves()) == 2
    workspace.train(past, tmp_path / "model")
    assert [wave["example_id"][0] for wave in workspace.waves()] == ["p"]


def test_a_source_is_searched_alone(workspace, score):
    score(records("p", PARCELS))
    score(records("c", CHATTER), "chat")
    assert workspace.waves(source="site") and not workspace.waves(source="chat")
    assert {row["source"] for row in workspace.similar("c1", source="site")} <= {"site"}
    assert workspace.similar("p1", source="site")


def test_limits_are_stated_and_old_frauds_stay_in_reach(workspace, score, monkeypatch, caplog):
    score(records("p", PARCELS, DAY - timedelta(hours=1)) + records("c", CHATTER, DAY))
    workspace.label([{"id": "p0", "label": "fraud"}])
    monkeypatch.setattr(waves, "MOST_RECENT", 4)
    monkeypatch.setattr(similar, "MOST_LATEST", 4)
    caplog.set_level("INFO", "fraudlang")
    assert workspace.waves() == []
    assert [row["id"] for row in workspace.similar("p1") if row["id"][0] == "p"] == ["p0"]
    assert "Only the latest 4 events" in caplog.text and "searches the latest 4 " in caplog.text


def test_similar_finds_meaning_with_no_word_in_common(workspace, score):
    score(records("t", TEXTS) + records("p", ["Courier holding parcel until postage is settled"]))
    assert workspace.similar(text="package delivery shipment", top=1)[0]["id"] == "p0"


def test_similar_leaves_out_the_record_itself_and_gives_labels(workspace, score):
    score(records("t", TEXTS) + records("p", PARCELS))
    workspace.label([{"id": "p1", "label": "fraud"}])
    found = workspace.similar("p0", top=5)
    assert {row["id"]: row["label"] for row in found} == {
        f"p{number}": number == 1 or None for number in range(1, 6)
    }
    assert found[0]["similarity"] > found[-1]["similarity"] and 0 < found[0]["score"] < 1


def test_what_is_refused(workspace, score):
    assert workspace.waves() == workspace.similar(text="parcel") == []
    score(records("p", PARCELS[:1]))
    score(records("p", PARCELS[1:]), "other")
    for call, options, message in [
        (workspace.waves, {"since": "soon"}, "since= takes a period"),
        (workspace.waves, {"since": "0h"}, "since= takes a period"),
        (workspace.waves, {"since": "1M"}, "since= takes a period"),  # a month, or a minute?
        (workspace.waves, {"source": "nowhere"}, "no source 'nowhere'"),
        (workspace.similar, {}, "either id= or text="),
        (workspace.similar, {"id": "p0"}, "several sources"),
        (workspace.similar, {"id": "q"}, "No stored event"),
        (workspace.similar, {"text": "?!"}, "no words"),
        (workspace.similar, {"text": "parcel", "top": 0}, "top= takes"),
    ]:
        with pytest.raises(FraudlangError, match=message):
            call(**options)


def test_the_commands(store, model_folder, tmp_path):
    fraudlang.score(write_csv(tmp_path / "new.csv", enumerate(PARCELS + CHATTER)), model_folder)
    (wave,) = parse_csv(run("waves", "--since", "7d").stdout)
    assert list(wave)[:5] == ["wave", "size", "unjudged", "words", "example"]
    run("similar", "--id", wave["example_id"], "--top", 2, "--output", tmp_path / "like.csv")
    found = parse_csv((tmp_path / "like.csv").read_text("utf-8"))
    assert [row["id"] in wave["ids"].split(", ") for row in found] == [True, True]
