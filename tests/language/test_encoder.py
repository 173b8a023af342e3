import numpy as np
import onnx
import pytest
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

import fraudlang
from fraudlang import FraudlangError
from fraudlang.language.parsing.parser import Parser
from fraudlang.language.pretrained import encoder
from fraudlang.language.pretrained.word_pieces import shipped_vectors
from tests.listings import HONEST, PAST_FILE, SCAM, column, write_csv


def tiny_encoder(folder, width=32):
    """A real ONNX network and tokenizer that only look pieces up."""
    pieces, vectors = shipped_vectors()
    tokenizer = Tokenizer(
        models.WordPiece({p: n for n, p in enumerate(pieces.pieces)}, unk_token="?")
    )
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.save(str(folder / "tokenizer.json"))
    network = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["": 17]> '
        "tiny (int64[B, T] input_ids) => (float[B, T, D] out) {out = Gather(table, input_ids)}"
    )
    network.graph.initializer.append(onnx.numpy_helper.from_array(vectors[:, :width], "table"))
    onnx.save(network, folder / "model.onnx")
    return folder


def test_vectors_are_stored_once_and_forgotten_with_their_events(store, tmp_path, monkeypatch):
    fraudlang.train(PAST_FILE, tmp_path / "m", encoder=tiny_encoder(tmp_path), source="past")
    model = fraudlang.load_model(tmp_path / "m")
    text = f"{HONEST} {SCAM}"
    fresh = model.explain(text)
    total = fresh.bias + sum(sentence.contribution for sentence in fresh.sentences)
    assert 1 / (1 + np.exp(-total)) == pytest.approx(fresh.score)
    file = write_csv(tmp_path / "a.csv", [(1, text)])
    fraudlang.score(file, model, source="first")
    monkeypatch.setattr(encoder, "_run", None)
    fraudlang.score(file, model, source="second")
    assert column("select score from event_scores") == pytest.approx([fresh.score] * 2, abs=1e-9)
    for source in ("past", "first", "second"):
        fraudlang.forget(source)
    assert column("select count(*) from sentence_vectors") == [0]


def test_another_network_under_the_same_name_is_refused(tmp_path):
    remembered = encoder.Encoder(str(tiny_encoder(tmp_path)), None, "0" * 12)
    with pytest.raises(FraudlangError, match="not the one"):
        remembered.encode(Parser().parse([SCAM]))


def test_a_folder_with_no_usable_network_is_named(tmp_path):
    with pytest.raises(FraudlangError, match="model.onnx"):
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
