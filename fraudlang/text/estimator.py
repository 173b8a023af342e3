"""The text model as a scikit-learn classifier."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, column_or_1d

from fraudlang.arrays import Floats
from fraudlang.batches import in_batches, on_all_cores
from fraudlang.errors import FraudlangError
from fraudlang.reading.labels import read_labels
from fraudlang.text.explanation import Explanation
from fraudlang.text.fitting import Recipe, fit_model
from fraudlang.text.model import as_texts
from fraudlang.text.parsing.parse import Parse
from fraudlang.text.parsing.parser import Parser
from fraudlang.text.preparing import parse_each_once, prepare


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
        vectors: str | Path | None = None,
        fraud: object = None,
        random_state: int = 0,
    ) -> None:
        self.method = method
        self.parser = parser
        self.language = language
        self.stanza_models = stanza_models
        self.vectors = vectors
        self.fraud = fraud
        self.random_state = random_state

    def fit(self, X: Iterable[str], y: Any) -> Self:
        parser = Parser(self.parser, self.language, self.stanza_models)
        recipe = Recipe(self.method, parser, self.vectors, self.random_state)
        texts = [prepare(text).text for text in as_texts(X)]
        y = column_or_1d(y)
        if len(y) != len(texts):
            raise FraudlangError(f"There are {len(texts):,} texts but {len(y):,} labels.")
        patterns = [] if self.fraud is None else [str(self.fraud)]
        labels = read_labels([str(value) for value in y], patterns, column="y")
        verdicts = {v: label for v, label in zip(y, labels, strict=True) if label is not None}
        if len(verdicts) > 2:
            raise FraudlangError(f"y has {len(verdicts)} classes. Give two: fraud and the rest.")

        parses: dict[str, Parse] = {}
        batches = in_batches(dict.fromkeys(texts), len)
        for batch in on_all_cores(lambda some: parse_each_once(some, parser), batches):
            parses |= batch
        kept = [index for index, text in enumerate(texts) if text]
        self.model_ = fit_model([parses[texts[i]] for i in kept], [labels[i] for i in kept], recipe)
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
