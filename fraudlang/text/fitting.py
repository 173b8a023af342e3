"""Fit a text model to parses."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from fraudlang.errors import FraudlangError
from fraudlang.progress import advance
from fraudlang.text.model import METHODS, TextModel
from fraudlang.text.parsing.parse import Parse
from fraudlang.text.parsing.parser import Parser
from fraudlang.text.vectors import read_vectors, train_vectors

_LEAST_OF_EACH = 2


@dataclass(frozen=True)
class Recipe:
    """The choices that a user makes about a model."""

    method: str = "pooled"
    parser: Parser = field(default_factory=Parser)
    vectors: str | Path | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise FraudlangError(f"Unknown method {self.method!r}. Choose pooled or vote.")


def check_classes(labels: Sequence[bool | None]) -> None:
    counts = Counter(labels)
    if min(counts[True], counts[False]) < _LEAST_OF_EACH:
        raise FraudlangError(
            f"Training needs at least {_LEAST_OF_EACH} fraudulent and {_LEAST_OF_EACH} legitimate "
            f"events with text, and is useful from some dozens of each. Found {counts[True]:,} "
            f"fraudulent, {counts[False]:,} legitimate and {counts[None]:,} unlabelled. "
            "Add events, or check --label and --fraud."
        )


def fit_model(parses: Sequence[Parse], labels: Sequence[bool | None], recipe: Recipe) -> TextModel:
    """Unlabelled parses teach Word2Vec alone."""
    check_classes(labels)
    if recipe.vectors:
        vectors = read_vectors(Path(recipe.vectors))
    else:
        vectors = train_vectors(parses, recipe.seed)
    advance("Fitting the logistic regression")
    labelled = [parse for parse, label in zip(parses, labels, strict=True) if label is not None]
    fraud = np.array([label for label in labels if label is not None])
    method = METHODS[recipe.method].fit(labelled, fraud, vectors, recipe.seed)
    training = {
        "parser": recipe.parser.version,
        "vectors": Path(recipe.vectors).name if recipe.vectors else "trained on this corpus",
        "fraudulent": int(fraud.sum()),
        "legitimate": int((~fraud).sum()),
        "unlabelled": len(parses) - len(labelled),
        "seed": recipe.seed,
    }
    return TextModel(method, recipe.parser, method.threshold, training)
