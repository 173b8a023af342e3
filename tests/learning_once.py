"""Let the costliest learners run once for each distinct input.

Many tests train on the same rows in order to check something else, such as how a file is read. The
learners are pure functions, so an input that differs in any way is still learned from for real.
"""

import copy
from contextlib import contextmanager
from unittest.mock import patch

import joblib

from fraudlang.models.enron import comparing, training
from fraudlang.models.text import corpus
from fraudlang.models.transactions import fitting

_learned = {}


@contextmanager
def learning_once():
    with (
        _remembering(corpus, "train_vectors", _sentences_and_seed),
        _remembering(fitting, "_fit_members"),
        _remembering(comparing, "fit"),
        _remembering(training, "fit"),
    ):
        yield


def _remembering(module, name, input_of=lambda *arguments: arguments):
    learn = getattr(module, name)

    def remembered(*arguments):
        key = name, joblib.hash(input_of(*arguments))
        if key not in _learned:
            _learned[key] = learn(*arguments)
        return copy.deepcopy(_learned[key])

    return patch.object(module, name, remembered)


def _sentences_and_seed(parses, seed):
    return repr([(parse.words, parse.sentence_starts.tolist()) for parse in parses]), seed
