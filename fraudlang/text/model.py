"""A trained text model: a method's weights, with the parser and columns that they expect."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from fraudlang import model_folder
from fraudlang.arrays import Floats
from fraudlang.batches import in_batches, on_all_cores
from fraudlang.errors import FraudlangError
from fraudlang.reading.events import Columns
from fraudlang.text.aggregation import Evidence
from fraudlang.text.card import model_card
from fraudlang.text.dependencies import Dependencies
from fraudlang.text.explanation import Explanation
from fraudlang.text.parsing.parse import Parse
from fraudlang.text.parsing.parser import Parser
from fraudlang.text.pooled import Pooled
from fraudlang.text.preparing import OK, parse_each_once, prepare
from fraudlang.text.vectors import WordVectors
from fraudlang.text.vote import Vote

METHODS: dict[str, type[Pooled] | type[Vote]] = {"pooled": Pooled, "vote": Vote}


@dataclass(frozen=True, eq=False)
class TextModel:
    """Scores and explains text, with no database. An event is flagged above `threshold`."""

    method: Pooled | Vote
    parser: Parser
    threshold: float
    training: dict[str, Any]  # facts for the model card
    columns: Columns = Columns(("text",))
    name: str = "model"

    @cached_property
    def version(self) -> str:
        """The name under which scores are stored. It changes with anything that changes them."""
        settings = {"parser": self.parser.version, "threshold": self.threshold}
        settings["text"] = self.columns.text
        return f"{self.name}-{model_folder.fingerprint(settings, self._arrays())}"

    def score(self, texts: Iterable[str]) -> Floats:
        """The score of each plain or HTML text, and NaN where there is nothing to score."""

        def score_batch(descriptions: list[str]) -> list[float]:
            cleaned = [prepare(description).text for description in descriptions]
            parses = parse_each_once(cleaned, self.parser)
            found = dict(zip(parses, self.weigh(list(parses.values())), strict=True))
            return [found[text].score if text else np.nan for text in cleaned]

        batches = on_all_cores(score_batch, in_batches(as_texts(texts), len))
        return np.array([score for batch in batches for score in batch])

    def explain(self, text: str) -> Explanation:
        cleaned, status = prepare(text)
        if status != OK:
            raise FraudlangError(f"That cannot be scored ({status}).")
        (parse,) = self.parser.parse([cleaned])
        (evidence,) = self.weigh([parse])
        return Explanation.of(parse, evidence, self.method.name, self.threshold)

    def weigh(self, parses: Sequence[Parse]) -> list[Evidence]:
        """The evidence in one batch of parses."""
        return self.method.weigh(Dependencies(parses)) if parses else []

    def save(self, folder: str | Path) -> Self:
        """Write the model, and return it under the folder's name."""
        folder = Path(folder).expanduser()
        named = replace(self, name=folder.resolve().name)
        saved = model_folder.SavedModel(named.settings(), named._arrays())
        model_folder.save_model(folder, saved, model_card(named.version, saved.settings))
        return named

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        folder = Path(folder).expanduser()
        settings, arrays = model_folder.load_model(folder)
        try:
            vectors = WordVectors(arrays["words"].tobytes().decode().split("\n"), arrays["vectors"])
            columns = settings["columns"]
            return cls(
                METHODS[settings["method"]].from_arrays(arrays, vectors),
                Parser(**settings["parser"]),
                float(settings["threshold"]),
                settings["training"],
                Columns(**columns | {"text": tuple(columns["text"])}),
                settings["name"],
            )
        except (KeyError, TypeError, ValueError) as error:
            raise model_folder.damaged(folder, error) from error

    def settings(self) -> dict[str, Any]:
        return {
            "kind": "text",
            "name": self.name,
            "method": self.method.name,
            "threshold": self.threshold,
            "parser": asdict(self.parser),
            "columns": asdict(self.columns),
            "training": self.training,
        }

    def _arrays(self) -> dict[str, np.ndarray]:
        vectors = self.method.vectors
        words = np.frombuffer("\n".join(vectors.words).encode(), np.uint8)
        return self.method.arrays() | {"words": words, "vectors": vectors.matrix}


def as_texts(texts: Iterable[object]) -> Iterable[str]:
    """Take None and NaN, as pandas gives for a blank cell, to be empty texts."""
    if isinstance(texts, str) or getattr(texts, "ndim", 1) != 1:
        raise FraudlangError("Give a list of texts, or one column of a table.")
    for text in texts:
        if isinstance(text, str):
            yield text
        elif str(text) in ("None", "nan", "<NA>"):
            yield ""
        else:
            raise FraudlangError(f"Texts must be strings, not {type(text).__name__}.")
