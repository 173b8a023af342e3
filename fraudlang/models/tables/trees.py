"""Boosted trees as plain arrays, and what each feature adds along a row's path through them.

LightGBM grows the trees. Scoring needs only these arrays: each feature's bin rules out some leaves
of every tree, and the leaf that survives holds the contributions. A step down a tree moves the
expected log-odds, and the move is credited to the feature that was tested (Saabas's method). The
credits add up exactly, at a small part of the cost of Shapley values.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
from scipy import sparse

from fraudlang.arrays import Booleans, Floats, Integers
from fraudlang.models.tables.hashing import hash_rows
from fraudlang.models.tables.lightgbm_loading import load_lightgbm

MOST_LEAVES = 16  # one bit each
_ROWS_AT_ONCE = 1024  # so that the work stays in the processor's cache
_FIXED = {
    "objective": "binary",
    "num_leaves": MOST_LEAVES,
    "num_threads": 1,  # threads that wait for each other crawl on a busy machine
    "force_col_wise": True,
    "verbose": -1,
}


class Trees(NamedTuple):
    edges: Floats  # every feature's cuts, each run ending in infinity and NaN
    starts: Integers  # where each feature's run starts, and the last one ends
    reachable: Integers  # bins by trees: a bit for each leaf that the bin leaves possible
    credits: Floats  # trees by leaves by features
    bias: Floats  # one number: the mean log-odds over the rows that the trees were grown on

    @classmethod
    def of(cls, dump: Mapping[str, Any], category_counts: Sequence[int]) -> Self:
        roots = [tree["tree_structure"] for tree in dump["tree_info"]]
        leaves = max(tree["num_leaves"] for tree in dump["tree_info"])
        forks = [(tree, fork) for tree, root in enumerate(roots) for fork in _forks(root)]
        cuts: list[set[float]] = [set(range(count)) for count in category_counts]
        for _, fork in forks:
            if fork["decision_type"] != "==":
                cuts[fork["split_feature"]].add(fork["threshold"])
        runs = [np.array([*sorted(run), np.inf, np.nan]) for run in cuts]
        starts = np.cumsum([0, *map(len, runs)])
        reachable = np.full((starts[-1], len(roots)), 2**MOST_LEAVES - 1, np.uint16)
        credits = np.zeros((len(roots), leaves, len(runs)))
        for tree, root in enumerate(roots):
            reachable[: starts[1], tree] = root["bits"]
        for tree, fork in forks:
            feature = fork["split_feature"]
            left = _goes_left(fork, runs[feature])
            sides = fork["left_child"], fork["right_child"]
            ruled_out = np.where(left, sides[1]["bits"], sides[0]["bits"]).astype(np.uint16)
            reachable[starts[feature] : starts[feature + 1], tree] &= ~ruled_out
            for side in sides:
                credits[tree, side["leaves"], feature] += side["mean"] - fork["mean"]
        bias = np.array([sum(root["mean"] for root in roots)])
        return cls(np.concatenate(runs), starts, reachable, credits, bias)

    def contributions(self, values: Floats) -> Floats:
        """Give what each feature adds to each row. With `bias`, they add up to its log-odds."""
        return self._sum(values, self.credits)

    def margins(self, values: Floats) -> Floats:
        return self._sum(values, self.credits.sum(axis=2, keepdims=True))[:, 0] + self.bias

    def _sum(self, values: Floats, credits: Floats) -> Floats:
        runs = zip(self.starts, self.starts[1:], values.T, strict=False)
        bins = np.array(
            [start + np.searchsorted(self.edges[start:end], column) for start, end, column in runs]
        )
        # Rows in the same bins share a result, and a narrow table has few distinct ones.
        keys = pa.array(hash_rows(bins.view(np.uint64), len(values))).dictionary_encode()
        copies, samples = keys.indices.to_numpy(), np.empty(len(keys.dictionary), int)
        samples[copies] = np.arange(len(copies))
        bins = bins[:, samples]
        trees, leaves, width = credits.shape
        totals = np.empty((len(samples), width))
        for first in range(0, len(samples), _ROWS_AT_ONCE):
            part = bins[:, first : first + _ROWS_AT_ONCE]
            alive = self.reachable[part[0]]
            for feature_bins in part[1:]:
                alive &= self.reachable[feature_bins]
            found = np.bitwise_count(alive - 1) + np.arange(trees, dtype=np.int32) * leaves
            ends = np.arange(0, found.size + 1, trees, dtype=np.int32)
            picks = sparse.csr_array(
                (np.ones(found.size), found.ravel(), ends), shape=(len(found), trees * leaves)
            )
            totals[first : first + len(found)] = picks @ credits.reshape(-1, width)
        return totals[copies]


class Grower:
    """Training rows, binned once for any number of forests."""

    def __init__(
        self,
        values: Floats,
        fraud: Booleans,
        category_counts: Sequence[int],
        settings: Mapping[str, Any],
        weights: Floats | None = None,
    ) -> None:
        """`category_counts` is 0 for a numeric feature. `settings` are LightGBM's."""
        lightgbm = load_lightgbm()
        self._counts, self._settings = category_counts, {**_FIXED, **settings}
        categorical = np.flatnonzero(category_counts).tolist()
        self._data = lightgbm.Dataset(
            values, fraud, weight=weights, categorical_feature=categorical, params=self._settings
        ).construct()

    def grow(self, start: Floats | None = None, **settings: Any) -> Trees:
        """Grow boosted trees. With `start`, they correct those log-odds."""
        lightgbm = load_lightgbm()
        booster = lightgbm.train(self._settings | settings, self._data.set_init_score(start))
        return Trees.of(booster.dump_model(), self._counts)


def _forks(node: dict[str, Any]) -> list[dict[str, Any]]:
    """List a tree's forks, and give each node its leaves, their bits, row count and mean."""
    if "leaf_value" in node:
        leaf = node.get("leaf_index", 0)
        rows = max(node.get("leaf_count", 1), 1)
        node.update(leaves=[leaf], bits=1 << leaf, rows=rows, mean=node["leaf_value"])
        return []
    left, right = node["left_child"], node["right_child"]
    below = _forks(left) + _forks(right)
    node.update({key: left[key] + right[key] for key in ("leaves", "bits", "rows")})
    node["mean"] = (left["mean"] * left["rows"] + right["mean"] * right["rows"]) / node["rows"]
    return [node, *below]


def _goes_left(fork: Mapping[str, Any], run: Floats) -> np.ndarray:
    if fork["decision_type"] == "==":
        return np.isin(run, [int(code) for code in fork["threshold"].split("||")])
    left = run <= fork["threshold"]
    left[-1] = fork["default_left"] if fork["missing_type"] == "NaN" else fork["threshold"] >= 0
    return left
