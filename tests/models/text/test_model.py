import json
import math
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fraudlang import FraudlangError, TextModel
from fraudlang.language.dependencies import Dependencies
from fraudlang.language.parsing.parser import Parser
from fraudlang.language.parsing.scheme import RELATIONS, TAGS
from fraudlang.models.text.blocks.lexical import count_features
from fraudlang.models.text.dependency_rows import published_rows, published_weights
from tests.listings import HONEST, SCAM, TEXTS

WORDS = st.sampled_from([*f"{SCAM} {HONEST}".split(), "zzyzx", "\n\n", "<p>", "f\u0435e", "$40"])
DESCRIPTIONS = st.lists(WORDS, max_size=80).map(lambda words: " ".join(["Hello", *words]))


@given(DESCRIPTIONS | st.sampled_from(TEXTS))
def test_contributions_add_up_to_the_log_odds(model, text):
    found = model.explain(text)
    for sentence in found.sentences:
        assert sum(d.contribution for d in sentence.dependencies) == pytest.approx(
            sentence.contribution, abs=1e-9
        )
    total = found.bias + sum(sentence.contribution for sentence in found.sentences)
    assert 1 / (1 + math.exp(-total)) == pytest.approx(found.score, abs=1e-12)


@given(st.lists(DESCRIPTIONS, min_size=1, max_size=5))
def test_a_score_does_not_depend_on_its_batch(model, texts):
    alone = [model.explain(text).score for text in texts]
    assert model.score(texts) == pytest.approx(alone, abs=1e-9)


def test_the_fraudulent_sentence_carries_the_score(model):
    assert model.explain(SCAM).flagged
    assert not model.explain(HONEST).flagged
    honest, scam = model.explain(f"{HONEST} {SCAM}").sentences
    assert scam.text == SCAM
    assert scam.contribution > max(0, honest.contribution)


def test_scoring_finds_the_weights_of_the_rows_that_were_fitted(model):
    dependencies = Dependencies(Parser().parse([*TEXTS[:9], "Zzyzx quokkas, 77 of them!"]))
    features, counts = count_features(dependencies)
    lexical = model.method.parts.text["lexical"]
    known = dict(zip(lexical.features.tolist(), lexical.weights.tolist(), strict=True))
    expected = counts @ np.array([known.get(feature, 0) for feature in features.tolist()])
    found = np.add.reduceat(lexical.weigh(dependencies)[:, 0], dependencies.event_starts)
    assert found == pytest.approx(expected)


def test_the_published_row(vote_model):
    vectors = vote_model.method.vectors
    dependencies = Dependencies(Parser().parse(["She paid the fee."]))
    rows, weights = published_rows(dependencies, vectors), vote_model.method.weights
    assert published_weights(dependencies, vectors, weights) == pytest.approx(rows.times(weights))
    the = (rows.choices @ rows.meanings).toarray()[2]
    one_hot = [
        np.eye(len(RELATIONS))[RELATIONS.index("det")],
        np.eye(len(TAGS))[TAGS.index("DET")],
        np.eye(len(TAGS) + 1)[TAGS.index("NOUN")],
    ]
    assert the == pytest.approx(np.concatenate([*vectors.lookup(["the", "fee"]), *one_hot]))


@pytest.mark.parametrize("text", TEXTS[:12])
def test_vote_flags_an_event_when_over_a_quarter_of_one_sentence_votes_fraud(vote_model, text):
    found = vote_model.explain(text)
    shares = [np.mean([d.contribution > 0 for d in s.dependencies]) for s in found.sentences]
    assert [sentence.contribution for sentence in found.sentences] == pytest.approx(shares)
    assert found.flagged == (max(shares) > 0.25)


def test_nothing_to_score_is_never_zero(model):
    assert np.isnan(model.score(["", "<p> </p>", None, "\u200b"])).all()
    with pytest.raises(FraudlangError, match="no text"):
        model.explain("<br>")


def test_a_saved_model_scores_the_same(model, vote_model, tmp_path):
    for original in (model, vote_model):
        saved = original.save(tmp_path / "copy")
        loaded = TextModel.load(tmp_path / "copy")
        assert loaded.version == saved.version
        assert loaded.score(TEXTS).tolist() == original.score(TEXTS).tolist()
    assert len(list((tmp_path / "copy").glob("*.npz"))) == 2


def test_a_failed_save_leaves_the_old_model_whole(model, vote_model, tmp_path, monkeypatch):
    saved = model.save(tmp_path)
    monkeypatch.setattr("pathlib.Path.write_text", lambda *_, **__: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        vote_model.save(tmp_path)
    assert TextModel.load(tmp_path).version == saved.version


def test_another_programs_folder_is_not_overwritten(model, tmp_path):
    (tmp_path / "model.json").write_text("{}")
    with pytest.raises(FraudlangError, match="not fraudlang's"):
        model.save(tmp_path)


def test_a_model_of_another_kind_is_not_overwritten(model, tmp_path):
    (tmp_path / "model.json").write_text('{"fraudlang_format": 1, "kind": "enron"}')
    with pytest.raises(FraudlangError, match="kind 'enron'"):
        model.save(tmp_path)


@pytest.mark.parametrize("pattern", ["model.json", "*.npz"])
def test_a_truncated_model_is_named(model_folder, tmp_path, pattern):
    (file,) = shutil.copytree(model_folder, tmp_path / "m").glob(pattern)
    file.write_bytes(file.read_bytes()[:200])
    with pytest.raises(FraudlangError, match="Cannot read the model"):
        TextModel.load(tmp_path / "m")


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "model.json").write_text(json.dumps({"fraudlang_format": 99}))
    with pytest.raises(FraudlangError, match="Upgrade fraudlang"):
        TextModel.load(tmp_path)
