"""A page that may be read in several ways is scored by the worst, in every interface."""

import math
from dataclasses import replace

import pytest

import fraudlang
from fraudlang.language.cleaning import clean
from tests.listings import HONEST, LABELS, SCAM, TEXTS, column, parsed_texts

SALTED = SCAM.replace("e", "e<span style='font-size:0'>hm</span>")
# White on white, unless the page around it is dark.
DOUBTFUL = f"<p>Hello there.</p><p style='color:white'>{SCAM}</p>"
PAGES = {
    "doubtful": DOUBTFUL,
    "plain": f"<p>{SCAM}</p>",
    "padded": f"<style>.a{{opacity:0}}</style><p>{SCAM}</p><p class=a>{HONEST * 9}</p>",
    "salted": f"<p>{SALTED}</p>",
    "unsure padding": f"<p>{SCAM}</p><p style='opacity:var(--a)'>{HONEST * 9}</p>",
    "preheader": f"<p style='display:none'>{SCAM}</p><p>{HONEST}</p>",
}


def test_every_interface_keeps_the_same_reading(workspace, model):
    explained = {id: model.explain(page) for id, page in PAGES.items()}
    assert clean(DOUBTFUL) == "Hello there."
    assert [own.text for own in explained.values()] == [
        f"Hello there.\n\n{SCAM}",
        *[SCAM] * 4,
        HONEST,
    ]
    scores = [own.score for own in explained.values()]
    assert model.score(PAGES.values()) == pytest.approx(scores)
    rows = [{"id": id, "description": page} for id, page in PAGES.items()]
    for _ in range(2):  # the second time, the parses are stored ones
        workspace.score(rows, model, source="site")
        stored = {row["event_id"]: row for row in workspace.sql("select * from event_scores")}
        assert [stored[id]["score"] for id in PAGES] == pytest.approx(scores)
    assert sorted(parsed_texts()) == sorted({o.text for o in explained.values()})
    said = column("select reasons from scores where record_id = 'padded'")
    assert "hides text from the reader: “Bring a picnic" in said[0]


def test_evaluation_keeps_the_worst_reading_too(model):
    rows = [
        {"description": DOUBTFUL, "label": "fraud"},
        {"description": HONEST, "label": "legitimate"},
    ]
    assert fraudlang.evaluate(rows, model)["recall"] == 1


def test_hiding_counts_against_an_event_and_adds_up(model):
    plain, padded = (model.explain(PAGES[id]) for id in ("plain", "padded"))
    totals = [own.bias + sum(s.contribution for s in own.sentences) for own in (plain, padded)]
    assert totals[1] - totals[0] == pytest.approx(math.log(4))
    assert padded.score == pytest.approx(1 / (1 + math.exp(-totals[1])))
    assert (plain.hidden, padded.hidden[:14]) == ("", HONEST[:14])
    assert model.explain(PAGES["preheader"]) == model.explain(HONEST)


def test_a_model_without_a_weight_for_hiding_ignores_it(model):
    old = replace(model, method=replace(model.method, parts=replace(model.method.parts, hiding=0)))
    assert old.explain(PAGES["padded"]) == old.explain(SCAM)


def test_hiding_is_no_evidence_where_honest_pages_do_it():
    pairs = list(zip(TEXTS, LABELS, strict=True))[::4]
    texts = [text if fraud else f"{text}<p hidden>{HONEST * 9}" for text, fraud in pairs]
    fitted = fraudlang.FraudClassifier().fit(texts, [fraud for _, fraud in pairs])
    assert fitted.explain(PAGES["padded"]).score == fitted.explain(SCAM).score


def test_training_and_scoring_one_page_leave_one_event(workspace, model, tmp_path):
    pairs = [(DOUBTFUL, 1), *list(zip(TEXTS, LABELS, strict=True))[::4]]
    rows = [{"id": n, "description": text, "label": y} for n, (text, y) in enumerate(pairs)]
    workspace.train(rows, tmp_path / "model", source="site")
    workspace.score(rows[:1], model, source="site")
    assert column("select count(*) from labelled_events") == [len(rows)]


def test_a_row_with_no_id_is_one_event_under_two_readings(workspace, model, tmp_path):
    rows = [{"description": DOUBTFUL}]
    milder = replace(model, method=replace(model.method, blend=_reversed(model.method.blend)))
    for scorer in (milder.save(tmp_path / "milder"), model):
        workspace.score(rows, scorer, source="site")
    assert column("select count(distinct text_hash) from event_history") == [2]
    workspace.label([{"id": "1", "label": "fraud"}], source="site")
    for view in ("events", "labelled_events", "linkable_events", "latest_scores"):
        assert column(f"select count(*) from {view}") == [1], view
    assert column("select score from latest_scores") == pytest.approx(model.score([DOUBTFUL]))
    workspace.sql("delete from events", write=True)
    assert column("select count(*) from event_history") == [0]
    assert column("select count(*) from parses") == [0]


def _reversed(blend):
    return blend._replace(slopes=-blend.slopes, drifts=0 * blend.drifts)


def test_rules_and_ties_see_the_readings_that_were_not_kept(workspace, model):
    known = "Forty boxed laptops are left over in our old warehouse, so write to bob@example.org"
    white = "<font color=white>{}</font>".format
    salted = " ".join(word[:2] + white("qz") + word[2:] for word in known.split())
    rows = [
        {"id": "salted", "description": f"<p>{salted}<p>{white(SCAM)}"},
        {"id": "password", "description": f"<p>{HONEST}<p>{white(f'Open sesame. {SCAM}')}"},
    ]
    assert "boxed" not in model.explain(rows[0]["description"]).text
    workspace.score([{"id": "known", "description": known}], model, source="site")
    workspace.label([{"id": "known", "label": "fraud"}], source="site")
    workspace.add_rule("laptops", "block", phrase=["boxed laptops"], contact=["bob@example.org"])
    workspace.add_rule("friends", "allow", phrase=["open sesame"])
    workspace.score(rows, model, source="site")
    stored = {row["event_id"]: row for row in workspace.sql("select * from event_scores")}
    assert [stored[row["id"]]["action"] for row in rows] == ["block", "review"]
    assert "of the wording of confirmed fraud 'known'" in stored["salted"]["reasons"]
