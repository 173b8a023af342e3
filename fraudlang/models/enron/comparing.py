"""Test the default model and its peers under the customary protocol."""

import time
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from fraudlang.arrays import Booleans, Floats, Integers
from fraudlang.batches import core_count, end_with_parent
from fraudlang.errors import FraudlangError
from fraudlang.evaluation.calibration import probability
from fraudlang.evaluation.metrics import Figures, measure
from fraudlang.evaluation.splits import Split, grouped_folds, shuffle_splits
from fraudlang.evaluation.thresholds import Decision
from fraudlang.io.reading.columns import as_names
from fraudlang.io.reading.tables import Records
from fraudlang.io.writing.atomic import refuse_overwriting
from fraudlang.models.enron.features import COUNTED, DERIVED, is_in_default, is_of_mail
from fraudlang.models.enron.fitting import DEFAULT_GOAL, Part, fills_for, fit
from fraudlang.models.enron.people import LEAK, Choices, People
from fraudlang.models.tables.comparison import Comparison, chosen, write_comparison
from fraudlang.models.tables.design import Feature
from fraudlang.models.tables.scorer import fill
from fraudlang.progress import advance

_NO_MAIL = "default_without_mail"
_TEST_SHARE = 0.1
_INNER_FOLDS = 3
_SPLITS_WORTH_PROCESSES = 10


def compare(
    file: Records,
    *,
    output: str | Path | None = None,
    splits: int = 50,
    models: str | Sequence[str] = (),
    seed: int = 42,
    **options: Any,
) -> Comparison:
    """Test the default model and its peers on repeated splits, and return the figures.

    The arguments are the options of `fraudlang enron compare`.
    """
    from fraudlang.models.enron.peers import PEERS

    wanted = chosen("--models", models, ("default", _NO_MAIL, "features", *PEERS))
    choices = Choices(**options)
    for given in (file, choices.mail):
        refuse_overwriting(given, output)
    people = People.read(file, choices)
    if len(people.poi) < 20 or splits < 1:
        raise FraudlangError(
            "Comparing needs at least 20 labelled people and --splits of 1 or more."
        )
    groups = np.unique(people.names, return_inverse=True)[1]
    parts = shuffle_splits(people.poi, groups, splits, _TEST_SHARE, seed)
    trial = _Trial(people, groups, parts, choices.missing, seed)
    features = list(filter(is_in_default, people.design.features))
    # Constant columns, and peers that flag nobody, are ordinary in so small a table.
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        results = {"default": trial.default("default", features)}
        unmailed = [feature for feature in features if not is_of_mail(feature)]
        if _NO_MAIL in (wanted if unmailed != features else as_names(models)):
            results[_NO_MAIL] = trial.default(_NO_MAIL, unmailed)
        results |= {name: trial.peer(name) for name in wanted if name in PEERS}
        protocol = (
            f"{len(people.poi):,} people, {people.poi.sum():,} of interest. {splits:,} stratified "
            f"splits with a tenth for testing and seed {seed}, pooled. Intervals resample people."
        ) + f" {LEAK}" * choices.leaky_mail
        comparison = {"models": results, "protocol": protocol, "notes": people.notes}
        if "features" in wanted:
            comparison |= trial.feature_report(features, results["default"])
    advance("")
    if output:
        write_comparison(results, output)
    return comparison


@dataclass(frozen=True)
class _Trial:
    people: People
    groups: np.ndarray
    splits: list[Split]
    missing: str
    seed: int

    def default(self, name: str, features: Sequence[Feature]) -> Figures:
        poi = self.people.poi
        used = list(map(self.people.design.features.index, features))

        def run(split: Split) -> tuple[Floats, Booleans]:
            values = self.people.values_knowing(split.train)[:, used]
            scorer = fit(values[split.train], poi[split.train], features, self.missing, self.seed)
            scores = probability(scorer.margins(values[split.test]))
            return scores, scores > Decision(None, poi[split.train].mean(), DEFAULT_GOAL).threshold

        return self._pooled(name, map(run, self.splits))

    def peer(self, name: str) -> Figures:
        from sklearn.utils.parallel import Parallel, delayed

        from fraudlang.models.enron.peers import run_peer

        def task(split: Split) -> Any:
            train, test = split
            inner = grouped_folds(self.people.poi[train], None, _INNER_FOLDS, self.seed)
            folds = [self._filled(train[fold.train], train[fold.test]) for fold in inner]
            return delayed(run_peer)(name, self._filled(train, test), folds, self.seed)

        # On so small a table scikit-learn holds the interpreter's lock, so these are processes.
        workers = core_count() if len(self.splits) >= _SPLITS_WORTH_PROCESSES else 1
        spread = Parallel(workers, return_as="generator", initializer=end_with_parent)
        return self._pooled(name, spread(map(task, self.splits)))

    def feature_report(self, features: Sequence[Feature], default: Figures) -> Comparison:
        """Rank the features. The figures describe the whole table, and no model uses them."""
        from sklearn.decomposition import PCA
        from sklearn.feature_selection import f_classif
        from sklearn.preprocessing import scale

        everybody = np.arange(len(self.groups))
        values = self._filled(everybody, everybody).values
        scores = np.nan_to_num(f_classif(values, self.people.poi)[0]).tolist()
        named = zip((feature.name for feature in self.people.design.features), scores, strict=True)
        adds = {}
        for feature in (feature for feature in features if feature in (*DERIVED, *COUNTED)):
            without = self.default(feature.name, [other for other in features if other != feature])
            adds[feature.name] = {key: default[key] - without[key] for key in ("f1", "roc_auc")}
        return {
            "select_k_best": dict(sorted(named, key=lambda pair: -pair[1])),
            "pca_variance": PCA().fit(scale(values)).explained_variance_ratio_.tolist(),
            "feature_gains": adds,
        }

    def _filled(self, train: Integers, test: Integers) -> Part:
        values, poi = self.people.values_knowing(train), self.people.poi
        values = fill(values, fills_for(values[train], self.missing))
        return Part(values[train], poi[train], values[test], poi[test])

    def _pooled(self, name: str, outcomes: Iterable[tuple[Floats, Booleans]]) -> Figures:
        """Measure the outcomes of all splits together."""
        began, results = time.perf_counter(), []
        for outcome in outcomes:
            results.append(outcome)
            advance("Testing", len(results) / len(self.splits), name)
        seconds = time.perf_counter() - began
        scores, flagged = map(np.concatenate, zip(*results, strict=True))
        tested = np.concatenate([split.test for split in self.splits])
        poi, groups = self.people.poi[tested], self.groups[tested]
        return measure(poi, scores, flagged, groups=groups, seed=self.seed) | {"seconds": seconds}
