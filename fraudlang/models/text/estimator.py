"""The text model as a scikit-learn classifier."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, column_or_1d

from fraudlang.arrays import Floats
from fraudlang.errors import FraudlangError
from fraudlang.evaluation.goals import Goal
from fraudlang.io.reading.columns import as_names
from fraudlang.io.reading.labels import read_labels
from fraudlang.language.parsing.parser import Parser
from fraudlang.language.preparing import as_text, as_texts, prepare
from fraudlang.language.pretrained.choice import choose_encoder
from fraudlang.models.text.corpus import Recipe
from fraudlang.models.text.explanation import Explanation
from fraudlang.models.text.fitting import check_classes, fit_model
from fraudlang.models.text.gathering import Annotations, parse_packed
from fraudlang.records import Columns


class FraudClassifier(ClassifierMixin, BaseEstimator):
    """Classify plain or HTML texts, with no database.

    Every `fit` parses its texts anew. To keep parses and scores, use `fraudlang.train` and
    `fraudlang.score`.

    `y` holds two classes that name themselves, such as 0 and 1 or "ham" and "spam"; for others,
    `fraud` is the class that means fraud. scikit-learn allows no missing prediction, so a text
    with nothing to score gets the training set's share of fraud and is not flagged.
    `model_.score` gives NaN for it instead.
    """

    def __init__(
        self,
        method: str = "pooled",
        *,
        parser: str = "builtin",
        language: str = "en",
        stanza_models: str | None = None,
        encoder: str | Path | None = None,
        fine_tune: bool = False,
        vectors: str | Path | None = None,
        without: Sequence[str] = (),
        goal: Mapping[str, float] | None = None,
        base_rate: float | None = None,
        fraud: object = None,
        sample: int | None = None,
        random_state: int = 0,
    ) -> None:
        self.method = method
        self.parser = parser
        self.language = language
        self.stanza_models = stanza_models
        self.encoder = encoder
        self.fine_tune = fine_tune
        self.vectors = vectors
        self.without = without
        self.goal = goal
        self.base_rate = base_rate
        self.fraud = fraud
        self.sample = sample
        self.random_state = random_state

    def fit(self, X: Iterable[str], y: Any, groups: Iterable[object] | None = None) -> Self:
        """Texts of one of `groups` stay together in the folds that calibrate the model."""
        encoder, checkpoint = choose_encoder(self.encoder, self.fine_tune)
        recipe = Recipe(
            self.method,
            Parser(self.parser, self.language, self.stanza_models),
            encoder,
            self.vectors,
            as_names(self.without),
            Goal(**self.goal or {}),
            self.base_rate,
            self.random_state,
            checkpoint,
            self.sample,
        )
        prepared = list(map(prepare, as_texts(X)))
        texts = [own.text for own in prepared]
        y = column_or_1d(y)
        if len(y) != len(texts):
            raise FraudlangError(f"There are {len(texts):,} texts but {len(y):,} labels.")
        patterns = [] if self.fraud is None else [str(self.fraud)]
        labels = read_labels([str(value) for value in y], patterns, column="y")
        verdicts = {v: label for v, label in zip(y, labels, strict=True) if label is not None}
        if len(verdicts) > 2:
            raise FraudlangError(f"y has {len(verdicts)} classes. Give two: fraud and the rest.")

        check_classes([label for label, text in zip(labels, texts, strict=True) if text])
        if len(verdicts) < 2:
            raise FraudlangError(
                "y needs both classes. `fraudlang.train` can start from frauds alone."
            )
        keys = [""] * len(texts) if groups is None else list(map(as_text, groups))
        if len(keys) != len(texts):
            raise FraudlangError(f"There are {len(texts):,} texts but {len(keys):,} groups.")
        columns = Columns(("text",), group=None if groups is None else "group")
        annotations = Annotations(labels, [{"group": key} for key in keys], columns)
        self.model_ = fit_model(annotations.corpus(parse_packed(prepared, recipe)), recipe)
        self.classes_ = np.array(sorted(verdicts))
        self.fraud_column_ = int(verdicts[self.classes_[1]])
        self.fraud_share_ = labels.count(True) / (len(labels) - labels.count(None))
        return self

    def predict_proba(self, X: Iterable[str]) -> Floats:
        """One column for each of `classes_`."""
        check_is_fitted(self)
        scores = np.nan_to_num(self.model_.score(X), nan=self.fraud_share_)
        return np.column_stack([1 - scores, scores] if self.fraud_column_ else [scores, 1 - scores])

    def predict(self, X: Iterable[str]) -> np.ndarray:
        """The fraud class for texts above the model's threshold."""
        check_is_fitted(self)
        flagged = self.model_.score(X) > self.model_.threshold
        return self.classes_[np.where(flagged, self.fraud_column_, 1 - self.fraud_column_)]

    def explain(self, text: str) -> Explanation:
        check_is_fitted(self)
        return self.model_.explain(text)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        tags.classifier_tags.multi_class = False
        return tags
