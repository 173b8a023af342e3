"""What every trained model has: a version, a threshold, and a folder to be saved in."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from fraudlang.errors import FraudlangError
from fraudlang.evaluation.metrics import Figures
from fraudlang.evaluation.thresholds import Decision
from fraudlang.io.reading.formats import ColumnFormat
from fraudlang.models import folder as folders
from fraudlang.models.card import Description, model_card
from fraudlang.models.concealing import without_quotes
from fraudlang.models.folder import SavedModel, Settings

_CLASSES = {"text": "TextModel", "enron": "EnronModel", "transactions": "TransactionModel"}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Model:
    kind: ClassVar[str] = ""

    decision: Decision
    validation: Figures | None  # on held-out records, at the threshold that training set
    training: dict[str, Any]  # facts for the card, and for retraining
    saved_as: tuple[str, float] | None = None  # a fingerprint, and the shift that it holds for
    trained_at: str | None = None
    folder: Path | None = None  # that it was saved in or loaded from

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.version}>"

    @property
    def threshold(self) -> float:
        return self.decision.threshold

    @cached_property
    def version(self) -> str:
        """The name that its scores are stored under. A new threshold does not change it."""
        return f"{getattr(self, 'name', self.kind)}-{self._fingerprint}"

    @property
    def features(self) -> Sequence[Any]:
        """The features that every score has a contribution for, if they are fixed."""
        return ()

    @property
    def formats(self) -> tuple[ColumnFormat, ...]:
        """How the columns that it reads were written in training."""
        raise NotImplementedError

    def with_formats(self, formats: Sequence[ColumnFormat]) -> Self:
        """The same model, for a file that writes those columns in another way."""
        raise NotImplementedError

    def describe(self) -> Description:
        raise NotImplementedError

    def arrays(self) -> dict[str, np.ndarray]:
        raise NotImplementedError

    def settings(self) -> Settings:
        return {
            "kind": self.kind,
            "fingerprint": self._fingerprint,
            "trained_at": self.trained_at,
            **self._own_settings(),
            "training": self.training,
            "validation": self.validation,
            "decision": self.decision.to_json(),
        }

    def save(self, folder: str | Path, *, live: bool = True) -> Self:
        """Add this version to a folder, where it becomes the live one, and return it as saved."""
        folders.check_destination(folder := Path(folder).expanduser(), self.kind)
        with folders.changing(folder):
            return self.write(folder, live=live)

    def write(self, folder: Path, *, live: bool = True) -> Self:
        """Like `save`, for a caller that is `changing` the folder."""
        now = datetime.now(UTC).isoformat()
        saved = replace(
            self,
            saved_as=self._name_to_keep,
            trained_at=self.trained_at or now,
            folder=folder.absolute(),
        )
        settings = without_quotes(saved.settings())
        card = model_card(saved.version, settings, saved.decision, saved.describe())
        folders.write_version(folder, SavedModel(settings, saved.arrays()), card, live=live)
        return saved

    @classmethod
    def load(cls, folder: str | Path, settings: Settings | None = None) -> Self:
        """Load the live version in a folder, or the one that has these settings."""
        folder = Path(folder).expanduser()
        settings = settings or folders.read_settings(folder)
        with folders.explained_damage(folder):
            _require_kind(cls.kind or settings["kind"], settings["kind"], folder)
            saved = SavedModel(settings, folders.read_arrays(folder, settings))
            return _from_saved(saved, folder.absolute())

    def require_kind(self, kind: str) -> None:
        _require_kind(kind, self.kind, self.folder)

    def fellow_versions(self) -> list[str]:
        """Name every version in its folder, itself included."""
        if not (self.folder and (self.folder / folders.MANIFEST).exists()):
            return [self.version]
        return [self.version, *map(folders.version_of, folders.read_versions(self.folder))]

    def __reduce__(self) -> tuple[Any, ...]:
        """It holds caches that cannot travel to another process, so it goes as it is saved."""
        return _from_saved, (SavedModel(self.settings(), self.arrays()), self.folder)

    @cached_property
    def _fingerprint(self) -> str:
        if self.saved_as and self.saved_as[1] == self.decision.shift:
            return self.saved_as[0]
        return folders.fingerprint(self._identity() | {"shift": self.decision.shift}, self.arrays())

    @property
    def _name_to_keep(self) -> tuple[str, float]:
        return self._fingerprint, self.decision.shift

    def _identity(self) -> Settings:
        """Whatever changes its scores, apart from its arrays."""
        raise NotImplementedError

    def _own_settings(self) -> Settings:
        raise NotImplementedError

    @classmethod
    def _own_fields(cls, saved: SavedModel) -> dict[str, Any]:
        raise NotImplementedError


def load_model(folder: str | Path) -> Any:
    """Load the live `TextModel`, `EnronModel` or `TransactionModel`, whichever the folder holds."""
    return Model.load(folder)


def _require_kind(wanted: str, kind: str, folder: Path | None) -> None:
    if kind != wanted:
        command = "fraudlang score" if kind == "text" else f"fraudlang {kind} score"
        raise FraudlangError(f"The model in {folder} is of the kind {kind!r}. Use `{command}`.")


def _from_saved(saved: SavedModel, folder: Path | None) -> Any:
    settings = saved.settings
    name = _CLASSES[settings["kind"]]
    kind = getattr(import_module(f"fraudlang.models.{settings['kind']}.model"), name)
    decision = Decision.from_json(settings["decision"])
    return kind(
        **kind._own_fields(saved),
        **{key: settings[key] for key in ("validation", "training", "trained_at")},
        decision=decision,
        saved_as=(settings["fingerprint"], decision.shift),
        folder=folder,
    )
