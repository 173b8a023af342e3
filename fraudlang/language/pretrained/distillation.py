"""Distil a sentence encoder into one small vector for each of its word pieces."""

import re
from pathlib import Path

import numpy as np

from fraudlang.arrays import Floats
from fraudlang.language.pretrained.word_pieces import LEVELS, save_piece_vectors

_DIMENSIONS = 384
_OUTPUT_SHARE = 0.6
_STEP = 0.7  # between levels, in standard deviations
_PIECES_PER_CALL = 1000


def distil(teacher: str, folder: Path) -> None:
    """Fit the vectors that best keep how the teacher relates pieces, going in and coming out."""
    import torch
    from transformers import AutoModel, AutoTokenizer

    tokenizer, network = AutoTokenizer.from_pretrained(teacher), AutoModel.from_pretrained(teacher)
    by_number = sorted(tokenizer.get_vocab().items(), key=lambda entry: entry[1])
    kept = {piece: n for piece, n in by_number if not re.fullmatch(r"\[\w+\]|<\S+>", piece)}
    alone = torch.tensor(
        [[tokenizer.cls_token_id, n, tokenizer.sep_token_id] for n in kept.values()]
    )
    with torch.no_grad():
        going_in = network.get_input_embeddings()(alone[:, 1]).numpy()
        coming_out = np.vstack(
            [network(part).last_hidden_state.mean(1) for part in alone.split(_PIECES_PER_CALL)]
        )
    views = np.hstack([_unit(going_in), _OUTPUT_SHARE * _unit(coming_out)])
    # Words are listed commonest first, after the single characters, most of which are foreign.
    ranks = np.cumsum([len(piece) > 1 for piece in kept])
    importance = np.array([piece.isascii() for piece in kept]) / np.sqrt(ranks + 200)
    _, strengths, axes = np.linalg.svd(views * importance[:, None], full_matrices=False)
    vectors = _unit(views @ axes[:_DIMENSIONS].T / strengths[:_DIMENSIONS] ** 0.2)
    steps = _STEP * vectors.std(axis=0)
    save_piece_vectors(folder, list(kept), np.round(vectors / steps).clip(-LEVELS, LEVELS), steps)


def _unit(vectors: Floats) -> Floats:
    centred = vectors - vectors.mean(axis=0)
    return centred / np.linalg.norm(centred, axis=1, keepdims=True)
