"""The published pipelines and the usual learners. Every step is fitted inside the split."""

from collections.abc import Sequence
from typing import Any

from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.ensemble import AdaBoostClassifier, GradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.metrics import f1_score
from sklearn.model_selection import ParameterGrid
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.class_weight import compute_sample_weight

from fraudlang.arrays import Booleans, Floats
from fraudlang.evaluation.calibration import probability
from fraudlang.models.enron.fitting import Part

PEERS = (
    *("published_svc", "published_knn", "adaboost", "random_forest", "gradient_boosting"),
    *("decision_tree", "naive_bayes"),
)
_WEIGHTED = ("adaboost", "gradient_boosting")  # which have no class_weight of their own


def run_peer(name: str, part: Part, folds: Sequence[Part], seed: int) -> tuple[Floats, Booleans]:
    """Score and flag the tested people, after a grid search for F1 on folds of the others.

    Each fold has features of its own, which scikit-learn's searches do not allow for.
    """
    template, grid = _peer(name, min(part.values.shape), seed)

    def fitted(settings: dict[str, Any], data: Part) -> Any:
        weights = {"sample_weight": compute_sample_weight("balanced", data.poi)}
        model = clone(template).set_params(**settings)
        return model.fit(data.values, data.poi, **(weights if name in _WEIGHTED else {}))

    def merit(settings: dict[str, Any]) -> float:
        return sum(
            f1_score(fold.answers, fitted(settings, fold).predict(fold.tested)) for fold in folds
        )

    model, tested = fitted(max(ParameterGrid(grid), key=merit) if grid else {}, part), part.tested
    if name == "published_svc":
        scores = probability(model.decision_function(tested))
    else:
        scores = model.predict_proba(tested)[:, 1]
    return scores, model.predict(tested)


def _peer(name: str, width: int, seed: int) -> tuple[Any, dict[str, list[Any]]]:
    sizes = sorted({min(size, width) for size in (3, 6, 12)})
    match name:
        case "published_svc":
            joined = make_union(PCA(min(17, width)), SelectKBest(k=min(5, width)))
            svc = SVC(C=35_000, gamma="auto", class_weight="balanced")
            return make_pipeline(MinMaxScaler(), joined, svc), {}
        case "published_knn":
            steps = (StandardScaler(), SelectKBest(), PCA(2), KNeighborsClassifier())
            grid = {"selectkbest__k": sizes, "kneighborsclassifier__n_neighbors": [1, 3]}
            return make_pipeline(*steps), grid
        case "adaboost":
            boosting = AdaBoostClassifier(n_estimators=30, random_state=seed)
            return boosting, {"learning_rate": [0.2, 1]}
        case "random_forest":
            forest = RandomForestClassifier(40, class_weight="balanced", random_state=seed)
            return forest, {"min_samples_leaf": [4, 10]}
        case "gradient_boosting":
            boosting = GradientBoostingClassifier(n_estimators=50, random_state=seed)
            return boosting, {"max_depth": [1, 2]}
        case "decision_tree":
            tree = DecisionTreeClassifier(class_weight="balanced", random_state=seed)
            return tree, {"max_depth": [2, 4], "min_samples_leaf": [1, 8]}
    return make_pipeline(StandardScaler(), SelectKBest(), GaussianNB()), {"selectkbest__k": sizes}
