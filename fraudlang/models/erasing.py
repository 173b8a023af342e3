"""Take what was forgotten out of every version in a model's folder. None changes its name."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fraudlang.arrays import Hashes
from fraudlang.models import folder as folders
from fraudlang.models.model import Model

FORGOTTEN_CATEGORY = "a value that was since forgotten"


class Erasure(NamedTuple):
    """What table models must lose. A text model holds no text, once it is in today's format."""

    # Is given a column, whether that is the account's, and one of its categories.
    is_meant: Callable[[str, bool, str], bool]
    transactions: Hashes  # as `Ledger.looks` gives them

    def categories(self, column: str, is_account: bool, categories: Sequence[str]) -> list[str]:
        """Rename those that are meant. Evidence names a category by its place, so none moves."""
        return [
            FORGOTTEN_CATEGORY if self.is_meant(column, is_account, category) else category
            for category in categories
        ]


def erase(folder: Path, erasure: Erasure) -> bool:
    """Rewrite the versions that hold anything that must go, and say whether any did."""
    if not _changed_versions(folder, erasure) and not folders.unused_arrays(folder):
        return False  # without a write, since the folder may be read-only
    with folders.changing(folder):
        live = folders.read_settings(folder)["fingerprint"]
        for model in _changed_versions(folder, erasure):
            model.write(folder, live=model.settings()["fingerprint"] == live)
        for file in folders.unused_arrays(folder):
            file.unlink()
    return True


def _changed_versions(folder: Path, erasure: Erasure) -> list[Model]:
    changed = []
    for settings in folders.read_versions(folder):
        if settings["kind"] == "transactions":
            if model := _without_forgotten(Model.load(folder, settings), erasure):
                changed.append(model)
        elif folders.holds_words(folder, settings):
            changed.append(Model.load(folder, settings))  # which hashes them
    return changed


def _without_forgotten(model: Model, erasure: Erasure) -> Model | None:
    """Give a transaction model without those categories and rows, or None if it has none."""
    from fraudlang.models.transactions.model import TransactionModel

    assert isinstance(model, TransactionModel)
    features, past = [], model.past
    for feature in model.features:
        is_account = feature.name == model.design.roles.account
        kept = erasure.categories(feature.name, is_account, feature.categories)
        features.append(replace(feature, categories=tuple(kept)))
    if past and (gone := np.isin(past.looks, erasure.transactions)).any():
        past = past.take(~gone)
    if past is model.past and tuple(features) == model.features:
        return None
    return replace(model, design=replace(model.design, features=tuple(features)), past=past)
