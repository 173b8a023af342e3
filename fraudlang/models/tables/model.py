"""What the Enron and transaction models have in common."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from fraudlang.errors import FraudlangError
from fraudlang.evaluation.metrics import Figures
from fraudlang.evaluation.thresholds import Decision
from fraudlang.models.folder import SavedModel, damaged, fingerprint, load_model, save_model
from fraudlang.models.tables.card import announce, model_card
from fraudlang.models.tables.design import Design
from fraudlang.models.tables.scorer import Scorer


@dataclass(frozen=True, eq=False)
class TableModel:
    kind: ClassVar[str]

    design: Design
    scorer: Scorer
    decision: Decision
    validation: Figures | None  # on held-out rows, at the threshold that training set
    training: dict[str, Any]  # counts, the seed, the method of validation and the columns left out

    def settings(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "design": self.design.to_json(),
            "training": self.training,
            "validation": self.validation,
            "decision": self.decision.to_json(),
        }

    def arrays(self) -> dict[str, np.ndarray]:
        return self.scorer.arrays("scorer")

    @cached_property
    def version(self) -> str:
        return f"{self.kind}-{fingerprint(self.settings(), self.arrays())}"

    def save(self, folder: str | Path) -> Self:
        saved = SavedModel(self.settings(), self.arrays())
        save_model(
            Path(folder).expanduser(),
            saved,
            model_card(self.version, saved.settings, self.decision),
        )
        return self

    def announce(self) -> None:
        announce(self.version, self.settings(), self.decision)

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        settings, arrays = load_model(folder := Path(folder).expanduser())
        if (kind := settings.get("kind", "text")) != cls.kind:
            command = "fraudlang score" if kind == "text" else f"fraudlang {kind} score"
            raise FraudlangError(f"The model in {folder} is of the kind {kind!r}. Use `{command}`.")
        try:
            return cls(
                Design.from_json(settings["design"]),
                Scorer.from_arrays(arrays, "scorer"),
                Decision.from_json(settings["decision"]),
                settings["validation"],
                settings["training"],
                **cls._own_fields(arrays),
            )
        except (KeyError, TypeError, ValueError) as error:
            raise damaged(folder, error) from error

    @classmethod
    def _own_fields(cls, arrays: Mapping[str, np.ndarray]) -> dict[str, Any]:
        raise NotImplementedError
