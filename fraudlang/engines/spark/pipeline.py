"""Train boosted trees in Spark ML, with selection as a stage inside cross-validation."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from pyspark.ml import Pipeline, PipelineModel
from pyspark.ml.classification import GBTClassifier
from pyspark.ml.evaluation import BinaryClassificationEvaluator
from pyspark.ml.feature import PCA, StandardScaler
from pyspark.ml.functions import array_to_vector, vector_to_array
from pyspark.ml.tuning import CrossValidator
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql

from fraudlang.arrays import Floats
from fraudlang.engines.spark.encoding import Encoding
from fraudlang.engines.spark.examples import TRAIN, Dataset, stacked
from fraudlang.engines.spark.export import as_scorer, margins_after_pca, selected_columns
from fraudlang.engines.spark.selection import ImportanceSelector
from fraudlang.errors import FraudlangError
from fraudlang.evaluation.calibration import probability
from fraudlang.evaluation.thresholds import Decision, HeldOut
from fraudlang.models.tables.scorer import Scorer
from fraudlang.models.transactions.fitting import BY_TIME, MOST_OF_A_CLASS, by_groups, calibrate
from fraudlang.models.transactions.labelled import Examples

PIPELINES = ("gbt", "gbt+pca", "gbt+gini", "gbt+permutation")
# Depth 4 gives the 16 leaves that `Trees` holds. At even odds, 0.5 is Newton's step.
BOOSTING: dict[str, Any] = {"maxIter": 15, "maxDepth": 4, "stepSize": 0.5, "maxBins": 64}
_SCHEMA = "values array<double>, label double, weight double, balance double, time double"
_ROWS_PER_TASK = 50_000
_SUMMARY_ROWS = 100_000  # of a class, for medians and for calibration

Fold = tuple[DataFrame, DataFrame]


class Tuned(NamedTuple):
    margins: Callable[[Floats], Floats]  # calibrated log-odds, from a design's features
    scorer: Scorer | None  # the same with reasons, unless PCA has mixed the columns
    decision: Decision
    held_out: Examples  # whose values are the scores
    details: dict[str, Any]


class _GivenFolds(CrossValidator):
    """A cross-validator that takes our folds, since Spark's own would train on the future."""

    folds: list[Fold]

    def _kFold(self, dataset: DataFrame) -> list[Fold]:
        return self.folds


@dataclass(frozen=True)
class Learner:
    """The training part as a DataFrame, and its folds."""

    data: Dataset
    encoding: Encoding
    frame: DataFrame
    folds: list[Fold]
    method: str  # of validation, in words
    shares: tuple[float, float]  # of the legitimate rows and of the frauds that it holds

    @classmethod
    def of(cls, data: Dataset, legitimate: int) -> Self:
        """Sample about so many legitimate rows, or with 0 take every row, and make the folds."""
        cluster, features = data.cluster, data.plan.design.features
        few = data.sample(TRAIN, _SUMMARY_ROWS, _SUMMARY_ROWS).blocks
        encoding = cluster.on_one(
            "Encoding", few, lambda parts: Encoding.fit(features, stacked(parts).values)
        )
        limits = (legitimate, MOST_OF_A_CLASS) if legitimate else (np.inf, np.inf)
        blocks, shares = data.sample(TRAIN, *limits)
        sizes = np.multiply(data.counts(TRAIN), shares)
        means = np.divide(data.weights(TRAIN), sizes)
        rows = blocks.values().flatMap(lambda examples: _rows(examples, encoding, means))
        frame = SparkSession(cluster.context).createDataFrame(rows, _SCHEMA, verifySchema=False)
        frame = frame.repartition(int(sizes.sum() // _ROWS_PER_TASK) + 1)
        frame = frame.withColumn("encoded", array_to_vector(sql.col("values"))).cache()
        cluster.cleanup.callback(frame.unpersist)
        folds, method = _folds(frame, data.plan.design.roles.time is not None, data.seed)
        return cls(data, encoding, frame, folds, method, shares)

    def search(self, name: str, most: int) -> tuple[PipelineModel, list[PipelineModel], int]:
        """Search the grid.

        Return the best pipeline refitted, its fit on each fold, and its width.
        """
        width, seed = len(self.encoding.columns), self.data.seed
        selection = name.partition("+")[2]
        stages: list[Any] = []
        widths = [width]
        grid: list[dict[Any, int]] = [{}]
        if selection:
            widest = min(most, -(-2 * width // 3))
            widths = sorted({-(-widest // 2), widest})
            if selection == "pca":
                scaler = StandardScaler(withMean=True, inputCol="encoded", outputCol="scaled")
                stages = [scaler, PCA(inputCol="scaled", outputCol="selected")]
            else:
                stages = [ImportanceSelector(selection, seed)]
            knob = stages[-1].getParam("k" if selection == "pca" else "count")
            grid = [{knob: each} for each in widths]
        inputs = "selected" if selection else "encoded"
        trees = GBTClassifier(featuresCol=inputs, weightCol="balance", seed=seed, **BOOSTING)
        search = _GivenFolds(
            estimator=Pipeline(stages=[*stages, trees.setMinInstancesPerNode(5)]),
            estimatorParamMaps=grid,
            evaluator=BinaryClassificationEvaluator(metricName="areaUnderPR", weightCol="weight"),
            numFolds=len(self.folds),
            collectSubModels=True,
        )
        search.folds = self.folds
        found: Any = search.fit(self.frame)
        best = int(np.argmax(found.avgMetrics))
        return found.bestModel, [models[best] for models in found.subModels], widths[best]

    def tune(self, name: str, most: int) -> Tuned:
        model, of_folds, width = self.search(name, most)
        held_out = stacked(list(map(self._held_out, of_folds, self.folds)))
        margins, fraud, weights, _, _ = held_out
        calibration = calibrate(margins, fraud, weights)
        scores = probability(calibration.apply(margins))
        others, frauds = self.data.weights(TRAIN)
        decision = Decision(HeldOut.of(fraud, scores, weights), frauds / (others + frauds))
        held_out = held_out._replace(values=scores)
        details: dict[str, Any] = {"settings": {"columns": width}}
        if name == "gbt+pca":
            raw = margins_after_pca(model, self.encoding)
            return Tuned(lambda v: calibration.apply(raw(v)), None, decision, held_out, details)
        scorer = as_scorer(model, self.encoding, self.data.plan.design.features)
        scorer = scorer.reweighted(*calibration)
        details["selected"] = [column.name for column in selected_columns(model, self.encoding)]
        return Tuned(scorer.margins, scorer, decision, held_out, details)

    def _held_out(self, model: PipelineModel, fold: Fold) -> Examples:
        """Score a bounded sample of a fold's test rows, and bring the margins to the driver."""
        sizes = np.multiply(self.data.counts(TRAIN), self.shares)
        shares = np.minimum(1, _SUMMARY_ROWS / sizes)
        rows = fold[1].sampleBy(
            "label", {0.0: float(shares[0]), 1.0: float(shares[1])}, self.data.seed
        )
        margin = 2 * vector_to_array(sql.col("rawPrediction"))[1]
        found = model.transform(rows).select(margin, "label", "weight").collect()
        margins, labels, weights = map(np.array, zip(*found, strict=True))
        return Examples(margins, labels == 1, weights / shares[labels.astype(int)], None, None)


def _rows(examples: Examples, encoding: Encoding, mean_weights: Floats) -> Iterator[tuple]:
    values, fraud, weights, times, _ = examples
    # With a mean of 1 in each class, as the local engine learns.
    balance = weights / mean_weights[fraud.astype(int)]
    columns = encoding.apply(values), 1.0 * fraud, weights, balance
    moments = 0 * weights if times is None else times
    return zip(*(column.tolist() for column in (*columns, moments)), strict=True)


def _folds(frame: DataFrame, timed: bool, seed: int) -> tuple[list[Fold], str]:
    """Make folds by time if each period has enough of each class, or else by a hash of the row."""

    def enough(part: Any) -> bool:
        counts = [row[-1] for row in frame.groupBy(part, "label").count().collect()]
        return len(counts) == 6 and min(counts) >= 3

    if timed:
        half, later = frame.approxQuantile("time", [0.5, 0.75], 0.001)
        period = (sql.col("time") > half).cast("int") + (sql.col("time") > later).cast("int")
        if enough(period):
            return [(frame.where(period < k), frame.where(period == k)) for k in (1, 2)], BY_TIME
    third = sql.pmod(sql.xxhash64("values", "time", sql.lit(seed)), sql.lit(3))
    if not enough(third):
        raise FraudlangError(
            "Too few frauds to tune a Spark ML pipeline on. Give more rows, or else leave out "
            "--pipeline to train, and give --models default to compare."
        )
    folds = [(frame.where(third != k), frame.where(third == k)) for k in range(3)]
    return folds, by_groups(len(folds), timed=timed)
