import numpy as np
import pytest

import fraudlang
from fraudlang import FraudlangError
from fraudlang.language.parsing.parser import Parser
from fraudlang.language.pretrained import encoder
from fraudlang.language.pretrained.network import hash_files
from fraudlang.language.pretrained.word_pieces import shipped_vectors
from tests.language.encoders import EXTERNAL, tiny_encoder
from tests.listings import HONEST, PAST_FILE, SCAM, column, write_csv


def test_vectors_are_stored_once_and_forgotten_with_their_events(store, tmp_path, monkeypatch):
    fraudlang.train(PAST_FILE, tmp_path / "m", encoder=tiny_encoder(tmp_path), source="past")
    model = fraudlang.load_model(tmp_path / "m")
    text = f"{HONEST} {SCAM}"
    fresh = model.explain(text)
    total = fresh.bias + sum(sentence.contribution for sentence in fresh.sentences)
    assert 1 / (1 + np.exp(-total)) == pytest.approx(fresh.score)
    file = write_csv(tmp_path / "a.csv", [(1, text)])
    fraudlang.score(file, model, source="first")
    monkeypatch.setattr(encoder, "run", None)
    fraudlang.score(file, model, source="second")
    assert column("select score from event_scores") == pytest.approx([fresh.score] * 2, abs=1e-9)
    for source in ("past", "first", "second"):
        fraudlang.forget(source)
    assert column("select count(*) from sentence_vectors") == [0]


def test_another_network_under_the_same_name_is_refused(tmp_path):
    remembered = encoder.Encoder(str(tiny_encoder(tmp_path)), None, "0" * 12)
    with pytest.raises(FraudlangError, match="not the one"):
        remembered.encode(Parser().parse([SCAM]))


def test_external_weights_are_part_of_the_version(tmp_path):
    found = encoder.Encoder.find(tiny_encoder(tmp_path, **EXTERNAL))
    weights = tmp_path / EXTERNAL["location"]
    weights.write_bytes(weights.read_bytes()[4:] + bytes(4))
    assert encoder.Encoder.find(tmp_path).version != found.version
    with pytest.raises(FraudlangError, match="not the one"):
        found.encode(Parser().parse([SCAM]))
    of_format_1 = hash_files([tmp_path / "model.onnx", tmp_path / "tokenizer.json"])
    (parse,) = encoder.Encoder(str(tmp_path), None, of_format_1).encode(Parser().parse([SCAM]))
    assert parse.sentence_vectors.shape == (1, 32)
    weights.unlink()
    with pytest.raises(FraudlangError, match="lacks model.onnx_data"):
        encoder.Encoder.find(tmp_path)


def test_weights_outside_the_folder_are_refused(tmp_path):
    file = tiny_encoder(tmp_path, **EXTERNAL) / "model.onnx"
    file.write_bytes(file.read_bytes().replace(b"model.onnx_data", b"../el.onnx_data"))
    with pytest.raises(FraudlangError, match="outside its folder"):
        encoder.Encoder.find(tmp_path)


def test_a_folder_with_no_usable_network_is_named(tmp_path):
    with pytest.raises(FraudlangError, match="model.onnx, nor"):
        encoder.Encoder.find(tmp_path)
    (tiny_encoder(tmp_path) / "model.onnx").write_text("junk")
    with pytest.raises(FraudlangError, match="no usable sentence encoder"):
        encoder.Encoder.find(tmp_path).encode(Parser().parse([SCAM]))


def test_an_encoder_from_the_hub_knows_a_paraphrase_in_any_batch():
    try:
        found = encoder.Encoder.find(encoder.EXAMPLE)
    except FraudlangError:
        pytest.skip("the hub cannot be reached")
    parses = Parser().parse([SCAM, "Wire us the money now, or we close your account.", HONEST])
    scam, paraphrase, honest = (parse.sentence_vectors[0] for parse in found.encode(parses))
    assert scam @ paraphrase > scam @ honest + 0.3
    assert found.encode(parses[:1])[0].sentence_vectors[0].tolist() == scam.tolist()


def test_the_shipped_vectors_know_related_words():
    pieces, vectors = shipped_vectors()
    money, cash, picnic = pieces.counts(["Money", "cash", "picnic"]) @ vectors
    assert money @ cash > money @ picnic + 0.2


def test_a_folder_that_was_moved_is_named(tmp_path):
    (folder := tmp_path / "encoder").mkdir()
    found = encoder.Encoder.find(tiny_encoder(folder))
    folder.rename(tmp_path / "elsewhere")
    with pytest.raises(FraudlangError, match="encoder is not there"):
        found.encode(Parser().parse([SCAM]))
