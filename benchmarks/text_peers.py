"""What a user would write instead. Each peer is tuned on its training folds alone."""

import re
import tempfile
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, precision_recall_curve
from sklearn.pipeline import FeatureUnion, make_union
from sklearn.preprocessing import FunctionTransformer

from fraudlang.arrays import Booleans, Floats, Integers
from fraudlang.language.pretrained.encoder import EXAMPLE
from fraudlang.language.pretrained.tokenizer import load_tokenizer

_INVERSE_PENALTIES = (1, 10, 100, 1000)
_FASTTEXT_SETTINGS = ({"epoch": 25, "lr": 0.5}, {"epoch": 50, "lr": 1.0})


class Fitted(NamedTuple):
    score: Callable[[Sequence[str]], Floats]
    threshold: float


def word_tfidf() -> TfidfVectorizer:
    return TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)


def word_and_character_tfidf() -> FeatureUnion:
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    return make_union(word_tfidf(), characters)


def _tuned(
    fit: Callable[[Any, Booleans], Callable[[Any], Floats]],
    rows: Any,
    settings: Sequence[Any],
    fraud: Booleans,
    folds: Integers,
) -> tuple[Callable[[Any], Floats], float]:
    """Choose the setting with the best mean AP over folds, and the threshold by its F1."""
    held_out = np.zeros((len(settings), len(fraud)))
    for own, setting in zip(held_out, settings, strict=True):
        for fold in np.unique(folds):
            own[folds == fold] = fit(setting, folds != fold)(rows[folds == fold])
    tests = [folds == fold for fold in np.unique(folds)]
    best = np.argmax(
        [sum(average_precision_score(fraud[t], own[t]) for t in tests) for own in held_out]
    )
    precision, recall, thresholds = precision_recall_curve(fraud, held_out[best])
    f1 = (precision * recall / np.maximum(precision + recall, 1e-9))[:-1]
    return fit(settings[int(best)], np.ones(len(fraud), bool)), np.nextafter(
        thresholds[f1.argmax()], 0
    )


def _regression(features: Any, texts: Sequence[str], fraud: Booleans, folds: Integers) -> Fitted:
    """Fit a scikit-learn transformer of texts, and logistic regression after it."""
    rows = features.fit_transform(texts)

    def fit(inverse_penalty: float, chosen: Booleans) -> Callable[[Any], Floats]:
        model = LogisticRegression(C=inverse_penalty, solver="liblinear")
        model.fit(rows[chosen], fraud[chosen])
        return lambda new: model.predict_proba(new)[:, 1]

    score, threshold = _tuned(fit, rows, _INVERSE_PENALTIES, fraud, folds)
    return Fitted(lambda new: score(features.transform(new)), threshold)


def _fasttext(texts: Sequence[str], fraud: Booleans, folds: Integers) -> Fitted:
    import fasttext

    def spaced(some: Sequence[str]) -> np.ndarray:
        return np.array([" ".join(re.findall(r"\w+|\S", text.lower())) for text in some], object)

    lines = spaced(texts)

    def fit(setting: dict[str, float], chosen: Booleans) -> Callable[[Any], Floats]:
        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
            for row in np.random.default_rng(0).permutation(np.flatnonzero(chosen)):
                print(f"__label__{fraud[row]}", lines[row], file=file, flush=True)
            model = fasttext.train_supervised(
                file.name, wordNgrams=2, dim=20, bucket=500_000, thread=1, verbose=0, **setting
            )

        def score(new: np.ndarray) -> Floats:
            # The likelier label alone: under NumPy 2 it repeats that probability for the other.
            answers = zip(*model.predict(list(new)), strict=True)
            chances = [p if name == "__label__True" else 1 - p for (name,), (p,) in answers]
            return np.clip(np.array(chances, float), 0, 1)

        return score

    score, threshold = _tuned(fit, lines, _FASTTEXT_SETTINGS, fraud, folds)
    return Fitted(lambda new: score(spaced(new)), threshold)


@cache
def _minilm() -> Callable[[str], Floats]:
    """As sentence-transformers does it: the mean over a text's first 256 pieces."""
    import onnxruntime
    from huggingface_hub import hf_hub_download

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(hf_hub_download(EXAMPLE, "onnx/model.onnx"), options)
    tokenizer = load_tokenizer(Path(hf_hub_download(EXAMPLE, "tokenizer.json")).read_bytes(), 256)

    @cache
    def encode(text: str) -> Floats:
        ids = np.array([tokenizer.encode(text).ids])
        inputs = {"input_ids": ids, "attention_mask": 0 * ids + 1, "token_type_ids": 0 * ids}
        vector = session.run(None, inputs)[0][0].mean(axis=0)
        return vector / np.linalg.norm(vector)

    return encode


PEERS: dict[str, Callable[[Sequence[str], Booleans, Integers], Fitted]] = {
    "word TF-IDF": lambda *given: _regression(word_tfidf(), *given),
    "word and character TF-IDF": lambda *given: _regression(word_and_character_tfidf(), *given),
    "fastText": _fasttext,
    "frozen MiniLM": lambda *given: _regression(
        FunctionTransformer(lambda texts: np.array(list(map(_minilm(), texts)))), *given
    ),
}
