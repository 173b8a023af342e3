"""A table's labels, and whether there are enough of each class."""

import numpy as np

from fraudlang.arrays import Booleans, Integers
from fraudlang.errors import FraudlangError
from fraudlang.io.reading.formats import Cells, texts_of
from fraudlang.io.reading.labels import read_labels
from fraudlang.models.tables.design import Roles


def read_verdicts(roles: Roles, cells: Cells, *, training: bool) -> Integers:
    """1 for fraud, 0 for legitimate and -1 for no verdict."""
    typed = texts_of(cells).dictionary_encode()
    codes = typed.indices.to_numpy()
    verdicts = read_labels(
        typed.dictionary.to_pylist(),
        roles.fraud,
        column=roles.label,
        repeats=np.bincount(codes).tolist(),
        must_match=training,
    )
    return np.array([-1 if verdict is None else verdict for verdict in verdicts], np.int8)[codes]


def class_counts(fraud: Booleans) -> tuple[int, int]:
    """Count the legitimate rows and the frauds."""
    return int(np.count_nonzero(~fraud)), int(np.count_nonzero(fraud))


def require_both_classes(fraud: Booleans, subject: str, least: int = 5) -> None:
    require_counts(class_counts(fraud), subject, least)


def require_counts(counts: tuple[int, int], subject: str, least: int = 5) -> None:
    others, frauds = counts
    if min(frauds, others) < least:
        raise FraudlangError(
            f"{subject} has {frauds:,} fraudulent and {others:,} legitimate rows, and at least "
            f"{least} of each are needed. Add labelled rows, or check --label and --fraud."
        )
