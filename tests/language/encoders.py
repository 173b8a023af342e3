"""Tiny encoders, built on the spot."""

import json
import re

import onnx
import pytest
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from fraudlang.language.pretrained.checkpoint import can_read_checkpoints
from fraudlang.language.pretrained.word_pieces import shipped_vectors
from tests.listings import TEXTS

EXTERNAL = {"save_as_external_data": True, "location": "model.onnx_data"}
needs_extra = pytest.mark.skipif(not can_read_checkpoints(), reason="needs the encoders extra")


def tiny_encoder(folder, width=32, **saving):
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
    onnx.save(network, folder / "model.onnx", **saving)
    return folder


def tiny_tokenizer():
    """A `tokenizer.json` that knows the demo's words, and spells the rest."""
    words = sorted({*re.findall(r"\w+|\S", " ".join(TEXTS).lower()), *"abcdefghijklmnopqrstuvwxyz"})
    marks = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    pieces = [*marks, *words, *(f"##{word}" for word in words if len(word) == 1)]
    tokenizer = Tokenizer(models.WordPiece({piece: n for n, piece in enumerate(pieces)}))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    marking = {"type": "BertProcessing", "sep": ["[SEP]", 3], "cls": ["[CLS]", 2]}
    return json.dumps(json.loads(tokenizer.to_str()) | {"post_processor": marking}).encode()


def tiny_checkpoint(folder):
    """A real BERT of one layer with random weights, saved as sentence-transformers would."""
    import torch
    from transformers import BertConfig, BertModel

    torch.manual_seed(0)
    tokenizer = Tokenizer.from_str(tiny_tokenizer().decode())
    sizes = {"hidden_size": 32, "intermediate_size": 32, "max_position_embeddings": 66}
    layers = {"num_hidden_layers": 1, "num_attention_heads": 2}
    config = BertConfig(vocab_size=tokenizer.get_vocab_size(), **sizes, **layers)
    BertModel(config).save_pretrained(folder)
    tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling/config.json").write_text(json.dumps({"pooling_mode_cls_token": True}))
    return folder
