"""The usual learners and resampling methods, tuned and calibrated inside the training part."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from imblearn.over_sampling import SMOTE
from imblearn.under_sampling import RandomUnderSampler
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.class_weight import compute_sample_weight

from fraudlang.arrays import Booleans, Floats
from fraudlang.evaluation.calibration import log_odds
from fraudlang.models.tables.design import Feature
from fraudlang.models.tables.lightgbm_loading import load_lightgbm

RESAMPLINGS = ("none", "weights", "undersampling", "smote")
# The settings that each learner is tuned over.
GRIDS: dict[str, list[dict[str, Any]]] = {
    "decision_tree": [{"max_depth": depth} for depth in (4, 7, 12)],
    "random_forest": [{"min_samples_leaf": rows} for rows in (1, 10)],
    "logistic_regression": [{"C": c} for c in (0.01, 0.1, 10)],
    "neural_network": [{"alpha": alpha} for alpha in (1e-4, 0.1)],
    "lightgbm": [{"num_leaves": leaves} for leaves in (8, 31)],
}


def boosted_trees(seed: int) -> Any:
    """Regularised, since LightGBM's own defaults can diverge where fraud is rare."""
    return load_lightgbm().LGBMClassifier(
        n_estimators=200,
        learning_rate=0.05,
        reg_lambda=10,
        colsample_bytree=0.7,
        n_jobs=1,
        verbose=-1,
        random_state=seed % 2**31,
    )


def encoder(features: Sequence[Feature]) -> Pipeline:
    """Medians for gaps, a column per common category, and standard scaling."""
    categories = [place for place, feature in enumerate(features) if feature.op == "category"]
    one_hot = OneHotEncoder(handle_unknown="ignore", max_categories=30, sparse_output=False)
    columns = ColumnTransformer(
        [("categories", one_hot, categories)],
        remainder=SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True),
        verbose_feature_names_out=False,
    )
    return make_pipeline(columns, StandardScaler())


def fit_peer(
    learner: str,
    settings: dict[str, Any],
    resampling: str,
    values: Floats,
    fraud: Booleans,
    weights: Floats,
    seed: int,
) -> Any:
    if resampling == "weights":
        weights = weights * compute_sample_weight("balanced", fraud)
    elif resampling != "none":
        neighbours = min(5, np.bincount(fraud).min() - 1)
        smote = SMOTE(k_neighbors=neighbours, random_state=seed)
        sampler = smote if resampling == "smote" else RandomUnderSampler(random_state=seed)
        values, fraud = sampler.fit_resample(values, fraud)
        kept = getattr(sampler, "sample_indices_", None)
        added = np.ones(max(len(fraud) - len(weights), 0))
        weights = np.append(weights, added) if kept is None else weights[kept]
    model = _learner(learner, len(fraud), seed).set_params(**settings)
    return model.fit(values, fraud, sample_weight=weights)


def peer_margins(model: Any, values: Floats) -> Floats:
    if isinstance(model, LogisticRegression):
        return model.decision_function(values)
    # A forest's votes reach 0 and 1, whose log-odds would swamp the calibration.
    return log_odds(1e-4 + model.predict_proba(values)[:, 1].astype(float) * (1 - 2e-4))


def _learner(name: str, rows: int, seed: int) -> Any:
    match name:
        case "decision_tree":
            return DecisionTreeClassifier(criterion="entropy", random_state=seed)
        case "random_forest":
            return RandomForestClassifier(100, criterion="entropy", random_state=seed)
        case "logistic_regression":
            return LogisticRegression(max_iter=500)
        case "neural_network":
            # About as many steps whatever the table's size.
            passes = int(np.clip(600_000 // rows, 15, 300))
            return MLPClassifier((64, 32), max_iter=passes, random_state=seed)
    return boosted_trees(seed)
