import subprocess
import sys

import pytest

from fraudlang import FraudlangError, TextModel
from tests.listings import ROOT

TOY = """
from dataclasses import dataclass

import numpy as np

from fraudlang.models.text.blocks import Block
from fraudlang.models.text.dependency_rows import Rows, choosing
from fraudlang.models.text.pooled.regression import dense_sums, fit_dense


def word_lengths(dependencies):
    choices = choosing(dependencies.word_types[:, None], len(dependencies.types))
    return Rows(choices, np.array([[len(form)] for form in dependencies.forms], float))


@dataclass(frozen=True, eq=False)
class WordLength(Block):
    name, worth, switches = "length", 0.5, ("length",)

    weights: np.ndarray
    bias: float

    @classmethod
    def prepare(cls, material):
        return dense_sums(material.batches, word_lengths)

    @classmethod
    def fit(cls, prepared, sample):
        return cls(*fit_dense([sums[sample.rows] for sums in prepared], sample))

    def weigh(self, dependencies):
        return word_lengths(dependencies).times(self.weights)
"""

# In a process of its own, so that the toy is no part of other tests' models.
USE = """
from fraudlang.models.text import blocks

blocks.__path__.append(sys.argv[1])

from fraudlang import FraudClassifier, TextModel
from tests.listings import LABELS, TEXTS

model = FraudClassifier(without=["word2vec"]).fit(TEXTS, LABELS).model_
model.save(sys.argv[2])
loaded = TextModel.load(sys.argv[2])
assert list(loaded.method.parts.text) == ["lexical", "characters", "pretrained", "length"]
assert loaded.method.parts.text["length"].weights.any() and loaded.training["parts"]["length"] > 0
assert loaded.score(TEXTS).tolist() == model.score(TEXTS).tolist()
model = FraudClassifier(without=["word2vec", "length"]).fit(TEXTS, LABELS).model_
assert list(model.method.parts.text) == ["lexical", "characters", "pretrained"]
"""


def test_a_block_in_one_file_is_fitted_saved_loaded_and_can_be_left_out(tmp_path):
    (tmp_path / "length.py").write_text(TOY)
    command = [sys.executable, "-c", f"import sys{USE}", tmp_path, tmp_path / "model"]
    subprocess.run(command, check=True, cwd=ROOT)
    with pytest.raises(FraudlangError, match="block of a newer kind, 'length'"):
        TextModel.load(tmp_path / "model")
