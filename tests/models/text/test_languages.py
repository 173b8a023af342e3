"""A text in a language that the model has not learned goes to review. Samples are model-written."""

import random
from dataclasses import replace

import pytest

import fraudlang
from fraudlang.models.text.languages import Languages
from tests.listings import HONEST, LABELS, RUSSIAN, SCAM, SPANISH, TEXTS, column, run

FOREIGN = {
    "es": SPANISH,
    "ru": RUSSIAN,
    "de": "<p>Überweisen Sie die Gebühr noch heute an https://pay.example.com/fee/now.</p>",
    "zh": "请立即汇款，否则您的账户将被冻结。",
    "hi": "कृपया आज ही शुल्क भेजें, नहीं तो आपका खाता बंद हो जाएगा।",
}
ENGLISH = [
    *(SCAM, SCAM.upper(), SCAM.replace("e", "е"), "ok", "12345 !!!", "🙂" * 30),
    "Ok lar, c u 2moro den, dun b late k",
    "Salsa night at Casa de la Música with José González. Free entry before nine.",
    "https://example.com/el/la/los/que/para/con/una",
]


def scored(workspace, model, texts, **options):
    rows = [{"id": id, "text": text, "seller": id} for id, text in texts.items()]
    rows = workspace.score(rows, model, source="site", **options)
    return {row["id"]: row for row in rows}


def test_foreign_texts_keep_their_scores_and_are_named(workspace, model):
    rows = scored(workspace, model, FOREIGN)
    for (code, row), score in zip(rows.items(), model.score(FOREIGN.values()), strict=True):
        assert (row["status"], row["action"]) == (f"other language: {code}", "review")
        assert row["score"] == pytest.approx(score) and "another language" in row["reasons"]
    assert column("select count(score) from latest_scores where status <> 'ok'") == [len(FOREIGN)]
    unstored = scored(workspace, model, FOREIGN, store=False)
    assert {row["action"] for row in unstored.values()} == {"review"}
    rows = scored(workspace, model, {str(n): text for n, text in enumerate(ENGLISH)})
    assert [row["status"] for row in rows.values()] == ["ok"] * len(ENGLISH)
    assert "other language: es" in run("explain", SPANISH, "--model", model.folder).stdout


def test_no_threshold_decides_them_but_rules_bans_and_verdicts_do(workspace, model, tmp_path):
    folder = model.save(tmp_path / "model").folder
    workspace.set_threshold(folder, threshold=0, block=1e-12)
    rows = scored(workspace, folder, FOREIGN | {"en": HONEST}, account="seller")
    assert [row["action"] for row in rows.values()] == ["review"] * len(FOREIGN) + ["block"]
    workspace.set_threshold(folder, threshold=1)
    assert set(column("select id from queue")) >= set(FOREIGN)

    workspace.label([{"id": "ru", "label": "legitimate"}, {"id": "zh", "label": "fraud"}])
    workspace.label([{"account": "hi", "label": "banned"}])
    workspace.add_rule("tariffs", "block", phrase="la tarifa")
    workspace.add_rule("friends", "allow", account="de")
    rows = scored(workspace, folder, FOREIGN, account="seller")
    assert [row["action"] for row in rows.values()] == ["block", "pass", "pass", "block", "block"]


@pytest.mark.parametrize(("count", "learned"), [(3, ("en",)), (40, ("en", "es"))])
def test_a_language_is_learned_from_many_texts_and_not_from_strays(count, learned):
    words = f"{SPANISH} Ven con los niños a una tarde de música en el parque del barrio".split()
    spanish = [" ".join(random.Random(n).sample(words, 14)) for n in range(count)]
    labels = LABELS + [n % 2 for n in range(count)]
    model = fraudlang.FraudClassifier(without=["word2vec"]).fit(TEXTS + spanish, labels).model_
    assert model.languages.codes == learned
    assert (model.explain(SPANISH).status == "ok") == ("es" in learned)
    assert model.explain(RUSSIAN).status == "other language: ru"


def test_a_model_that_remembers_no_language_doubts_nothing(workspace, model, tmp_path):
    folder = replace(model, languages=Languages()).save(tmp_path / "old").folder
    for row in scored(workspace, folder, FOREIGN).values():
        assert (row["status"], row["flagged"]) == ("ok", row["score"] > model.threshold)
