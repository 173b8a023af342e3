"""Encoders with safetensors weights: converted, or fine-tuned."""

import json
import pickle
import shutil
import subprocess
import sys

import numpy as np
import pytest

import fraudlang
from fraudlang import FraudlangError
from fraudlang.language.parsing.parser import Parser
from fraudlang.language.pretrained import checkpoint
from fraudlang.language.pretrained.choice import Choice, choose_encoder
from fraudlang.language.pretrained.encoder import Encoder
from fraudlang.language.pretrained.source import Source
from fraudlang.language.pretrained.windows import Cutter
from fraudlang.models.text.blocks.tuned import Tuned
from tests.language.encoders import needs_extra, tiny_checkpoint, tiny_encoder, tiny_tokenizer
from tests.listings import HONEST, PAST_FILE, ROOT, SCAM, TEXTS, column, write_csv

ODD = [SCAM, HONEST, f"{HONEST} " * 30, "\ue000", "x" * 5000, "[SEP] don't 你好 \U0001f600!"]
WITHOUT_THE_EXTRA = """
import json, sys
sys.modules.update(transformers=None, onnxscript=None)
import fraudlang
print(fraudlang.load_model(sys.argv[1]).score(json.loads(sys.argv[2])).tolist())
assert "torch" not in sys.modules
"""


def scores_without_the_extra(folder, texts):
    command = [sys.executable, "-c", WITHOUT_THE_EXTRA, folder, json.dumps(texts)]
    return json.loads(subprocess.check_output(command, cwd=ROOT))


@needs_extra
def test_fine_tuning_from_a_file_to_retraining_and_scoring_elsewhere(store, tmp_path, monkeypatch):
    tuned_on, held_out, fit, weigh = {}, [], Tuned.fit, Tuned.weigh

    def watched_fit(prepared, sample):
        block = fit(prepared, sample)
        tuned_on[block] = {tuple(prepared[1][row]) for row in sample.rows}
        return block

    def watched_weigh(block, dependencies):
        texts = {tuple(block._loaded[1].cut(parse).pieces[:4]) for parse in dependencies.parses}
        held_out.append((len(dependencies.parses), texts & tuned_on[block]))
        return weigh(block, dependencies)

    monkeypatch.setattr("fraudlang.language.pretrained.tuning._MOST_EPOCHS", 1)
    base, folder = tiny_checkpoint(tmp_path / "base"), tmp_path / "m"
    with monkeypatch.context() as patch:
        patch.setattr(Tuned, "fit", watched_fit)
        patch.setattr(Tuned, "weigh", watched_weigh)
        first = fraudlang.train(PAST_FILE, folder, encoder=base, fine_tune=True)
    assert len(tuned_on) == 4
    assert sum(count for count, _ in held_out) >= len(TEXTS)
    assert not any(seen for _, seen in held_out)
    assert str(base) in (folder / "model-card.md").read_text()

    scores = first.score(ODD)
    assert scores[0] > scores[1]
    for text, score in zip(ODD, scores, strict=True):
        alone = first.explain(text)
        total = alone.bias + sum(sentence.contribution for sentence in alone.sentences)
        assert [alone.score, 1 / (1 + np.exp(-total))] == pytest.approx([score] * 2, abs=1e-9)
    assert pickle.loads(pickle.dumps(first)).score(ODD).tolist() == scores.tolist()

    fraudlang.score(write_csv(tmp_path / "new.csv", [(1, SCAM)]), first, source="new")
    assert column("select score from event_scores") == pytest.approx([scores[0]])
    fraudlang.label([{"id": "1", "label": "fraud"}], source="new")
    fraudlang.train(None, folder, from_store=True)
    manifests = [json.loads(file.read_bytes()) for file in folder.glob("versions/*.json")]
    assert [own["training"]["fine_tuned"]["name"] for own in manifests] == [str(base)] * 2

    shutil.rmtree(base)
    fraudlang.rollback(folder, to=first.version)
    assert scores_without_the_extra(folder, ODD) == scores.tolist()


@needs_extra
def test_the_words_add_up_to_what_the_tuned_network_learned(tmp_path):
    from fraudlang.language.dependencies import Dependencies
    from fraudlang.language.pretrained.tuning import Example, Tuner
    from fraudlang.models.text.pooled.pooling import scales

    tuner, parses = Tuner(tiny_checkpoint(tmp_path)), Parser().parse([SCAM, HONEST])
    scam, honest = (tuner.cutter.cut(parse).pieces[0] for parse in parses)
    examples = [Example(scam, True, 1), Example(honest, False, 1)] * 80
    network, bias = tuner.tune(examples, 0)
    assert tuner.tune(examples, 0) == (network, bias)
    batch = Dependencies(parses)
    sums = np.add.reduceat(Tuned(network, bias, 9).weigh(batch), batch.event_starts)
    margins = bias + (sums * scales(batch.event_lengths, 9)).sum(axis=1)
    assert margins[0] > 0.05 > -0.05 > margins[1]

    import torch

    tuner._train(tuner._start, examples, 0)
    expected = [tuner._start(torch.tensor([own]))[0, 1:-1].mean().item() for own in (scam, honest)]
    assert margins - bias == pytest.approx(expected, abs=1e-4)


@needs_extra
def test_a_converted_encoder_gives_its_own_vectors_and_travels_with_the_model(store, tmp_path):
    from transformers import AutoModel, AutoTokenizer

    base = tiny_checkpoint(tmp_path / "base")
    model = fraudlang.train(PAST_FILE, tmp_path / "m", encoder=base)
    pieces = AutoTokenizer.from_pretrained(base)(SCAM, return_tensors="pt")
    expected = AutoModel.from_pretrained(base)(**pieces).last_hidden_state[0, 0].detach().numpy()
    (parse,) = model.encoder.encode(Parser().parse([SCAM]))
    assert parse.sentence_vectors[0] == pytest.approx(expected / np.linalg.norm(expected), abs=1e-3)
    shutil.rmtree(base)
    assert scores_without_the_extra(tmp_path / "m", ODD) == model.score(ODD).tolist()


@needs_extra
@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("model.safetensors", "junk", "header"),
        ("config.json", '{"model_type": "unheard-of"}', "unheard-of"),
        ("tokenizer.json", None, "no tokenizer.json"),
    ],
)
def test_a_damaged_checkpoint_is_named(tmp_path, file, content, cause):
    (tiny_checkpoint(tmp_path) / file).unlink()
    if content:
        (tmp_path / file).write_text(content)
    with pytest.raises(FraudlangError, match=f"no usable sentence encoder.*{cause}"):
        Encoder.find(tmp_path)


def test_without_the_extra_the_message_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    for file in ("config.json", "model.safetensors"):
        (tmp_path / file).touch()
    for fine_tune in (False, True):
        with pytest.raises(FraudlangError, match=r"pip install '\.\[encoders\]'"):
            choose_encoder(tmp_path, fine_tune)


def test_options_replace_what_a_model_had_one_by_one(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoint, "can_read_checkpoints", lambda: True)
    with pytest.raises(FraudlangError, match="needs a model"):
        choose_encoder(None, True)
    with pytest.raises(FraudlangError, match="ONNX export cannot be fine-tuned"):
        choose_encoder(tiny_encoder(tmp_path), True)
    for file in ("config.json", "model.safetensors"):
        (tmp_path / file).touch()
    frozen, tuned = Choice(Encoder.find(tmp_path)), Choice(checkpoint=Source(str(tmp_path)))
    assert choose_encoder(None, None) == Choice()
    assert choose_encoder(None, None, frozen) == choose_encoder(None, False, tuned) == frozen
    assert choose_encoder(None, None, tuned) == choose_encoder(None, True, frozen) == tuned
    assert choose_encoder(tmp_path, None, Choice(checkpoint=Source("/other"))) == tuned


def test_windows_hold_every_piece_once_and_words_share_all_their_weight():
    cutter, random = Cutter(tiny_tokenizer(), 16), np.random.default_rng(0)
    for parse in Parser().parse([*ODD, *TEXTS[:30]]):
        text = cutter.cut(parse)
        assert all(own[0] == 2 and own[-1] == 3 and 2 < len(own) <= 16 for own in text.pieces)
        weights = random.normal(size=sum(len(own[cutter.inside]) for own in text.pieces))
        assert len(shares := text.by_word(weights)) == len(parse.words)
        assert shares.sum() * len(weights) == pytest.approx(weights.sum())


def test_a_disguise_does_not_change_the_pieces():
    cutter = Cutter(tiny_tokenizer(), 16)
    plain, disguised = Parser().parse(["Send the fee now.", "S\u200bend the f\u0435e now."])
    assert cutter.cut(disguised).pieces == cutter.cut(plain).pieces
