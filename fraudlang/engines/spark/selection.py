"""Feature selection by importance, as a stage of a Spark ML pipeline."""

import numpy as np
from pyspark.ml import Estimator
from pyspark.ml.classification import RandomForestClassificationModel, RandomForestClassifier
from pyspark.ml.feature import VectorSlicer
from pyspark.ml.functions import array_to_vector, vector_to_array
from pyspark.ml.param import Param, Params
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as sql

from fraudlang.arrays import Floats

_PERTURBED_CELLS = 2_000_000  # rows by columns by columns


class ImportanceSelector(Estimator[VectorSlicer]):
    """Keeps the `count` columns of `encoded` that matter most to a random forest.

    `gini` goes by the impurity that a column's splits remove. `permutation` goes by the error that
    is added, on rows that the forest did not see, when a column's values are shuffled among them.
    """

    count: Param[int] = Param(Params._dummy(), "count", "how many columns to keep")

    def __init__(self, method: str, seed: int) -> None:
        super().__init__()
        self._method, self._seed = method, seed
        # Shared by the copies that a grid makes, since the ranking does not depend on the count.
        self._known: dict[DataFrame, Floats] = {}

    def _fit(self, dataset: DataFrame) -> VectorSlicer:
        if dataset not in self._known:
            rank = self._by_gini if self._method == "gini" else self._by_permutation
            self._known[dataset] = rank(dataset)
        best = np.argsort(-self._known[dataset], kind="stable")[: self.getOrDefault(self.count)]
        return VectorSlicer(inputCol="encoded", outputCol="selected", indices=sorted(best.tolist()))

    def _by_gini(self, dataset: DataFrame) -> Floats:
        return self._forest(dataset).featureImportances.toArray()

    def _by_permutation(self, dataset: DataFrame) -> Floats:
        # By content, so that copies of a row stay on one side.
        held = sql.pmod(sql.hash("values", sql.lit(self._seed)), sql.lit(3)) == 0
        forest = self._forest(dataset.where(~held))
        width = forest.numFeatures
        most = max(1000, _PERTURBED_CELLS // width**2)
        drawn = dataset.where(held).withColumn("draw", sql.rand(self._seed))
        rows = drawn.orderBy("draw").limit(most)
        neighbour = sql.lag("values").over(Window.orderBy("draw"))
        rows = rows.withColumn("donor", sql.coalesce(neighbour, "values"))
        rows = rows.withColumn("column", sql.explode(sql.sequence(sql.lit(0), sql.lit(width - 1))))
        perturbed = sql.expr("transform(values, (own, i) -> if(i = column, donor[i], own))")
        scored = forest.transform(rows.withColumn("encoded", array_to_vector(perturbed)))
        miss = vector_to_array(sql.col("probability"))[1] - sql.col("label")
        sums = scored.groupBy("column").agg(sql.sum(miss**2 * sql.col("balance")))
        errors = {row[0]: row[1] for row in sums.collect()}
        return np.array([errors.get(column, 0) for column in range(width)])

    def _forest(self, dataset: DataFrame) -> RandomForestClassificationModel:
        forest = RandomForestClassifier(
            featuresCol="encoded", weightCol="balance", numTrees=20, maxDepth=6, seed=self._seed
        )
        return forest.fit(dataset)
