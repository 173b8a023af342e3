"""The labelled corpora, and fraudlang fitted to part of one through its public functions."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

import fraudlang
from benchmarks.measuring import read_rows
from benchmarks.text_peers import PEERS, Fitted
from fraudlang.arrays import Booleans, Integers
from fraudlang.evaluation.metrics import Figures
from fraudlang.io.reading.labels import read_labels
from fraudlang.io.writing.tables import open_output
from fraudlang.language.pretrained.encoder import EXAMPLE
from fraudlang.postgres import EmbeddedServer

OURS: dict[str, dict[str, Any]] = {
    "fraudlang vote": {"method": "vote"},
    "fraudlang": {},
    "fraudlang --encoder": {"encoder": EXAMPLE},
}


class Labelled(NamedTuple):
    rows: list[dict[str, str]]
    fraud: Booleans
    folds: Integers

    @classmethod
    def read(cls, data: Path, name: str) -> Self:
        """`generated/German` is one language. With no folds given, they are fifths of the file."""
        name, _, language = name.partition("/")
        (path,) = (data / "text").glob(f"{name}.csv*")
        rows = [row for row in read_rows(path) if not language or row["language"] == language]
        fifths = 1 + 5 * np.arange(len(rows)) // len(rows)
        folds = np.array([int(row.pop("fold", own)) for row, own in zip(rows, fifths, strict=True)])
        return cls(rows, np.array(read_labels([row["label"] for row in rows])), folds)

    @property
    def texts(self) -> list[str]:
        return [row["text"] for row in self.rows]

    def part(self, chosen: Booleans) -> Labelled:
        rows = [row for row, kept in zip(self.rows, chosen, strict=True) if kept]
        return Labelled(rows, self.fraud[chosen], self.folds[chosen])

    def split(self) -> tuple[Labelled, Labelled]:
        """The first three folds to learn from, and the other two to test on."""
        return self.part(self.folds <= 3), self.part(self.folds > 3)

    def splits(self) -> list[tuple[Labelled, Labelled]]:
        return [
            (self.part(self.folds != fold), self.part(self.folds == fold))
            for fold in np.unique(self.folds)
        ]


@contextmanager
def scratch_store() -> Iterator[None]:
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(FRAUDLANG_HOME=home, FRAUDLANG_DATABASE_URL="")
        with EmbeddedServer(Path(home)).running():
            yield


def train(corpus: Labelled, **options: Any) -> fraudlang.TextModel:
    """It is not told the given folds, which the peers are tuned on."""
    home = Path(os.environ["FRAUDLANG_HOME"])
    with open_output(home / "train.jsonl", dict.fromkeys(corpus.rows[0], str)) as output:
        output.write([list(row.values()) for row in corpus.rows])
    return fraudlang.train(home / "train.jsonl", home / "model", **options)


def fit(name: str, corpus: Labelled) -> Fitted:
    if name in PEERS:
        return PEERS[name](corpus.texts, corpus.fraud, corpus.folds)
    model = train(corpus, **OURS[name])
    # A row with no text counts as the least suspicious.
    return Fitted(lambda texts: np.nan_to_num(model.score(texts)), model.threshold)


def with_intervals(figures: Figures, names: Sequence[str]) -> list[str]:
    return [
        "{:.3f} ({:.3f}-{:.3f})".format(figures[name], *figures["intervals"][name])
        for name in names
    ]
