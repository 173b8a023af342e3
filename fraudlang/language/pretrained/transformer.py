"""Load a checkpoint into PyTorch, and export it to ONNX. This needs the `encoders` extra."""

import json
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers

from fraudlang.language.pretrained.checkpoint import POOLING
from fraudlang.language.pretrained.network import Network

_WIDTH = 256  # pieces
_MOST_WEIGHTS = 500_000_000  # an ONNX network of one piece holds 2 GB


def load(folder: Path) -> tuple[Any, bytes]:
    """Load the model without any head, and its tokenizer. No code or pickle of theirs is run."""
    local: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
    with _quiet():
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **local)
        body, report = transformers.AutoModel.from_pretrained(
            folder, use_safetensors=True, dtype=torch.float32, output_loading_info=True, **local
        )
    # Both would otherwise be made up in silence.
    if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        raise ValueError(f"its weights lack {missing[0]}")
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise ValueError("it has no tokenizer.json or vocabulary")
    body = body.get_encoder() if body.config.is_encoder_decoder else body
    body.config.use_cache = False
    if (count := body.num_parameters()) > _MOST_WEIGHTS:
        raise ValueError(f"it has {count:,} weights, and at most {_MOST_WEIGHTS:,} fit a model")
    return body.eval(), tokenizer.backend_tokenizer.to_str().encode()


def width_of(body: Any) -> int:
    """Choose the most pieces to give a model at once. RoBERTa leaves two positions unused."""
    return min(_WIDTH, getattr(body.config, "max_position_embeddings", _WIDTH + 2) - 2)


class _Pooled(torch.nn.Module):
    def __init__(self, body: Any, first_piece: bool) -> None:
        super().__init__()
        self.body, self.first_piece = body, first_piece

    def forward(self, input_ids: torch.Tensor) -> torch.Tensor:
        states = self.body(input_ids=input_ids).last_hidden_state
        return states[:, 0] if self.first_piece else states.mean(dim=1)


def convert(folder: Path) -> Network:
    """Export a network that gives a sentence's vector: the mean piece's, or else the first's."""
    body, tokenizer = load(folder)
    pooling = json.loads((folder / POOLING).read_bytes()) if (folder / POOLING).exists() else {}
    first_piece = pooling.get("pooling_mode_cls_token") or pooling.get("pooling_mode") == "cls"
    return Network(serialised(export(_Pooled(body, bool(first_piece)))), tokenizer, width_of(body))


def export(module: torch.nn.Module) -> Any:
    """Trace a module of unpadded pieces. Its weights keep their names, and can be replaced."""
    free = torch.export.Dim.DYNAMIC
    with _quiet():
        return torch.onnx.export(
            module.eval(),
            (torch.full((2, 9), 4),),
            input_names=["input_ids"],
            dynamic_shapes=({0: free, 1: free},),
            optimize=False,
            verbose=False,
        )


def serialised(program: Any) -> bytes:
    # The exporter's notes hold paths of this machine, and would change the model's version.
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()
    program.model.graph.metadata_props.clear()
    return program.model_proto.SerializeToString()


@contextmanager
def _quiet() -> Iterator[None]:
    """Keep the libraries' reports and progress bars out of the command's output."""
    transformers.logging.disable_progress_bar()
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)
