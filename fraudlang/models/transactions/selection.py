"""Ways to keep a few features, each a step that is fitted inside the training part."""

from typing import Any

import numpy as np
from sklearn.decomposition import PCA
from sklearn.feature_selection import RFE, SelectKBest, chi2, f_classif
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import minmax_scale

from fraudlang.arrays import Booleans, Floats
from fraudlang.evaluation.splits import grouped_folds
from fraudlang.models.transactions.peers import boosted_trees

SELECTIONS = ("chi2", "correlation", "rfe", "lasso", "pca", "permutation")


def selector(method: str, count: int, seed: int) -> Any:
    """Make a selector of features, which expects standardised columns."""
    if method == "pca":
        return PCA(count, random_state=seed)
    if method == "rfe":
        return RFE(LogisticRegression(max_iter=300), n_features_to_select=count, step=0.1)
    measures = {
        "chi2": lambda values, fraud: chi2(minmax_scale(values), fraud)[0],
        "correlation": lambda values, fraud: f_classif(values, fraud)[0],
        "lasso": lambda values, fraud: _lasso(values, fraud, seed),
        "permutation": lambda values, fraud: _permutation(values, fraud, seed),
    }
    return SelectKBest(measures[method], k=count)


def _lasso(values: Floats, fraud: Booleans, seed: int) -> Floats:
    """Rate features by their coefficients' sizes, summed along the path of penalties."""
    fits = (
        LogisticRegression(C=c, l1_ratio=1, solver="liblinear", random_state=seed).fit(
            values, fraud
        )
        for c in (0.003, 0.03, 0.3)
    )
    return np.sum([np.abs(fitted.coef_[0]) for fitted in fits], axis=0)


def _permutation(values: Floats, fraud: Booleans, seed: int) -> Floats:
    """Rate features by the held-out average precision that shuffling each one loses."""
    train, test = grouped_folds(fraud, None, 3, seed)[0]
    model = boosted_trees(seed).fit(values[train], fraud[train])
    found = permutation_importance(
        model,
        values[test],
        fraud[test],
        scoring="average_precision",
        n_repeats=3,
        random_state=seed,
    )
    return found.importances_mean
