"""Convert Spark ML's boosted trees to fraudlang's, which explain a score and need no Java."""

from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import Any

import numpy as np
from pyspark.ml import PipelineModel

from fraudlang.arrays import Floats
from fraudlang.engines.spark.encoding import Column, Encoding
from fraudlang.models.tables.design import Feature
from fraudlang.models.tables.scorer import Scorer
from fraudlang.models.tables.trees import Trees


def selected_columns(model: PipelineModel, encoding: Encoding) -> Sequence[Column]:
    if len(model.stages) == 1:
        return encoding.columns
    slicer: Any = model.stages[0]
    return [encoding.columns[place] for place in slicer.getIndices()]


def as_scorer(model: PipelineModel, encoding: Encoding, features: Sequence[Feature]) -> Scorer:
    """Convert a pipeline without PCA to a scorer whose margins are Spark's log-odds."""
    counts = [len(feature.words) * (feature.op == "category") for feature in features]
    trees = _trees(model.stages[-1], selected_columns(model, encoding), counts)
    return Scorer((trees,), np.ones(1), 0.0, encoding.fills)


def margins_after_pca(model: PipelineModel, encoding: Encoding) -> Callable[[Floats], Floats]:
    """Make a function that gives log-odds but no reasons, since PCA mixes the columns."""
    stages: list[Any] = model.stages
    means, spreads = stages[0].mean.toArray(), stages[0].std.toArray()
    rotation = stages[1].pc.toArray() / np.where(spreads > 0, spreads, np.inf)[:, None]
    components = [Column("", place, None) for place in range(rotation.shape[1])]
    trees = _trees(stages[2], components, [0] * len(components))
    return lambda values: trees.margins((encoding.apply(values) - means) @ rotation)


def _trees(boosted: Any, columns: Sequence[Column], category_counts: Sequence[int]) -> Trees:
    dumped = []
    for tree, weight in zip(boosted.trees, boosted.treeWeights, strict=True):
        leaves = count()
        # Spark's trees add up to half the log-odds.
        root = _node(tree._java_obj.rootNode(), 2 * weight, columns, leaves)
        dumped.append({"tree_structure": root, "num_leaves": next(leaves)})
    return Trees.of({"tree_info": dumped}, category_counts)


def _node(node: Any, scale: float, columns: Sequence[Column], leaves: Iterator[int]) -> Any:
    """Convert a node, with all below it, to the form of LightGBM's dump."""
    if not node.numDescendants():
        value, rows = scale * node.prediction(), node.impurityStats().rawCount()
        return {"leaf_index": next(leaves), "leaf_value": value, "leaf_count": rows}
    split = node.split()
    _, feature, category = columns[split.featureIndex()]
    low, high = (_node(s, scale, columns, leaves) for s in (node.leftChild(), node.rightChild()))
    fork = {"split_feature": feature, "missing_type": "None"}
    if category is None:
        test = {"decision_type": "<=", "threshold": split.threshold()}
        return fork | test | {"left_child": low, "right_child": high}
    test = {"decision_type": "==", "threshold": str(category)}
    return fork | test | {"left_child": high, "right_child": low}
