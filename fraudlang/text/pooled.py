"""The default method: dependency rows are pooled into events, and the event's label is fitted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

import numpy as np
from scipy import sparse

from fraudlang.arrays import Booleans, Floats, Hashes
from fraudlang.batches import on_all_cores
from fraudlang.text.aggregation import Evidence, add_up
from fraudlang.text.dependencies import Dependencies, dependency_batches
from fraudlang.text.dependency_rows import LexicalRows, PublishedRows, for_liblinear, stack_counts
from fraudlang.text.features import BLOCKS, feature_blocks
from fraudlang.text.parsing.parse import Parse
from fraudlang.text.vectors import WordVectors

_INVERSE_PENALTY = 30


class BlockWeights(NamedTuple):
    features: Hashes
    idf: Floats
    weights: Floats  # on sublinear TF-IDF of unit length

    def contributions(self, rows: LexicalRows) -> Floats:
        idf, weights = rows.for_cells(self.features, self.idf, self.weights)
        values = (1 + np.log(rows.counts, dtype=np.float32)) * idf
        lengths = np.sqrt(np.bincount(rows.cell_events, values * values, rows.event_count))
        return rows.share_out(values * weights / np.maximum(lengths, 1e-9)[rows.cell_events])


@dataclass(frozen=True, eq=False)
class Pooled:
    """Linear throughout, so that each dependency's share of the log-odds is exact."""

    name: ClassVar[str] = "pooled"
    threshold: ClassVar[float] = 0.5

    vectors: WordVectors
    blocks: dict[str, BlockWeights]
    row_weights: Floats  # on the event's mean published row
    bias: float

    @classmethod
    def fit(cls, parses: Sequence[Parse], fraud: Booleans, vectors: WordVectors, seed: int) -> Self:
        from sklearn.linear_model import LogisticRegression
        from sklearn.preprocessing import normalize

        def pool(dependencies: Dependencies) -> tuple[dict, sparse.csr_array]:
            rows = PublishedRows(dependencies, vectors)
            counts = {
                name: LexicalRows(occurrences, dependencies).event_counts()
                for name, occurrences in feature_blocks(dependencies)
            }
            return counts, dependencies.event_means() @ rows.choices @ rows.meanings

        batches = list(on_all_cores(pool, dependency_batches(parses)))
        blocks, columns = {}, []
        for name in BLOCKS:
            features, counts = stack_counts([batch[name] for batch, _ in batches])
            events = np.bincount(counts.indices, minlength=len(features))
            frauds = np.bincount(counts[fraud].indices, minlength=len(features))
            idf = 1 + np.log((1 + len(parses)) / (1 + events))
            shares = [(count + 1) / (count + 1).sum() for count in (frauds, events - frauds)]
            scale = np.sqrt(np.abs(np.log(shares[0] / shares[1])))
            counts.data = (1 + np.log(counts.data)) * idf[counts.indices]
            columns.append(normalize(counts) @ sparse.diags_array(scale))
            blocks[name] = BlockWeights(features, idf.astype(np.float32), scale)
        columns.append(sparse.vstack([means for _, means in batches]))
        regression = LogisticRegression(
            C=_INVERSE_PENALTY, solver="liblinear", dual=True, max_iter=1000, random_state=seed
        ).fit(for_liblinear(sparse.hstack(columns)), fraud)
        *weights, row_weights = np.split(
            regression.coef_[0], np.cumsum([part.shape[1] for part in columns[:-1]])
        )
        for (name, block), learned in zip(blocks.items(), weights, strict=True):
            blocks[name] = block._replace(weights=(block.weights * learned).astype(np.float32))
        return cls(vectors, blocks, row_weights, float(regression.intercept_[0]))

    def weigh(self, dependencies: Dependencies) -> list[Evidence]:
        contributions = PublishedRows(dependencies, self.vectors).times(self.row_weights)
        contributions /= dependencies.event_lengths[dependencies.events]
        for name, occurrences in feature_blocks(dependencies):
            contributions += self.blocks[name].contributions(LexicalRows(occurrences, dependencies))
        return add_up(dependencies, contributions, self.bias)

    def arrays(self) -> dict[str, np.ndarray]:
        return {"row_weights": self.row_weights, "bias": np.array(self.bias)} | {
            f"{name}.{part}": array
            for name, block in self.blocks.items()
            for part, array in block._asdict().items()
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], vectors: WordVectors) -> Self:
        blocks = {
            name: BlockWeights(*(arrays[f"{name}.{part}"] for part in BlockWeights._fields))
            for name in BLOCKS
        }
        return cls(vectors, blocks, arrays["row_weights"], float(arrays["bias"]))
