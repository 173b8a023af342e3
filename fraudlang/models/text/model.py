"""A trained text model: a method's weights, with the parser and columns that they expect."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import repeat
from pathlib import Path
from typing import Any, Self

import numpy as np

from fraudlang.arrays import Floats
from fraudlang.batches import in_batches, on_all_cores
from fraudlang.errors import FraudlangError
from fraudlang.evaluation.goals import Goal
from fraudlang.evaluation.metrics import Figures
from fraudlang.evaluation.thresholds import Decision
from fraudlang.io.reading.events import Columns
from fraudlang.language.dependencies import Dependencies
from fraudlang.language.near_duplicates import Sketches
from fraudlang.language.parsing.parse import Parse
from fraudlang.language.parsing.parser import Parser
from fraudlang.language.preparing import OK, as_text, as_texts, parse_each_once, prepare
from fraudlang.language.pretrained.encoder import Encoder
from fraudlang.models import folder as model_folder
from fraudlang.models.text.aggregation import Evidence
from fraudlang.models.text.card import model_card
from fraudlang.models.text.corpus import Fields
from fraudlang.models.text.explanation import Explanation
from fraudlang.models.text.pooled.method import Pooled
from fraudlang.models.text.vote import Vote

_METHODS: dict[str, type[Pooled] | type[Vote]] = {"pooled": Pooled, "vote": Vote}


@dataclass(frozen=True, eq=False)
class TextModel:
    """Scores and explains text, with no database. An event is flagged above `threshold`."""

    method: Pooled | Vote
    parser: Parser
    encoder: Encoder | None
    decision: Decision
    training: dict[str, Any]  # facts for the model card
    validation: Figures | None
    seen: Sketches  # of the labelled training texts
    columns: Columns = Columns(("text",))
    name: str = "model"

    def __post_init__(self) -> None:
        check_goal(self.method.name, self.decision.goal, self.decision.base_rate)

    @property
    def threshold(self) -> float:
        return self.decision.threshold

    @cached_property
    def version(self) -> str:
        """The name under which scores are stored. It changes with anything that changes them."""
        settings = {
            "parser": self.parser.version,
            "encoder": self.encoder and self.encoder.version,
            "decision": [self.threshold, self.decision.shift],
            "text": self.columns.text,
        }
        return f"{self.name}-{model_folder.fingerprint(settings, self.method.arrays())}"

    def score(
        self, texts: Iterable[str], fields: Iterable[Mapping[str, object]] | None = None
    ) -> Floats:
        """The score of each plain or HTML text, and NaN where there is nothing to score.

        `fields` has each event's feature columns, by name. One left out counts as the average.
        """

        def score_batch(events: list[tuple[str, Fields]]) -> list[float]:
            cleaned = [prepare(description).text for description, _ in events]
            parses = parse_each_once(cleaned, self.parser, self.encoder)
            return self._scores(list(map(parses.get, cleaned)), [own for _, own in events])

        columns = repeat({}) if fields is None else map(self._feature_cells, fields)
        events = zip(as_texts(texts), columns, strict=fields is not None)
        batches = on_all_cores(score_batch, in_batches(events, lambda event: len(event[0])))
        return np.array([score for batch in batches for score in batch])

    def score_parses(self, parses: Sequence[Parse], fields: Sequence[Fields]) -> Floats:
        def score_batch(rows: list[int]) -> list[float]:
            return self._scores([parses[row] for row in rows], [fields[row] for row in rows])

        batches = in_batches(range(len(parses)), lambda row: len(parses[row].text))
        return np.array([score for batch in on_all_cores(score_batch, batches) for score in batch])

    def explain(self, text: str, fields: Mapping[str, object] | None = None) -> Explanation:
        cells = self._feature_cells(fields or {})
        cleaned, status = prepare(text)
        if (status := self.column_problems([cells])[0] or status) != OK:
            raise FraudlangError(f"That cannot be scored ({status}).")
        parse = parse_each_once([cleaned], self.parser, self.encoder)[cleaned]
        (evidence,) = self.weigh([parse], [cells])
        assert evidence
        values = {name: cells.get(name) for name in self.columns.features}
        return Explanation.of(parse, evidence, self.method.name, self.threshold, values)

    def weigh(
        self, parses: Sequence[Parse | None], fields: Sequence[Fields]
    ) -> list[Evidence | None]:
        """The evidence in one batch, of events that `column_problems` has passed."""
        usable = {row: parse for row, parse in enumerate(parses) if parse}
        found = {}
        if usable:
            batch, cells = Dependencies(list(usable.values())), [fields[row] for row in usable]
            evidence = self.method.weigh(batch, cells, self.decision.shift)
            found = dict(zip(usable, evidence, strict=True))
        return [found.get(row) for row in range(len(parses))]

    def column_problems(self, fields: Sequence[Fields]) -> list[str | None]:
        """The status of each event that has a feature cell in another format than training's."""
        problems: list[str | None] = [None] * len(fields)
        for form in self.method.formats:
            for row in np.flatnonzero(form.unreadable([own.get(form.name, "") for own in fields])):
                problems[row] = f"unreadable: column {form.name!r} is not a {form.kind}"
        return problems

    def save(self, folder: str | Path) -> Self:
        """Write the model, and return it under the folder's name."""
        folder = Path(folder).expanduser()
        named = replace(self, name=folder.resolve().name)
        saved = named.to_saved()
        card = model_card(named.version, saved.settings, named.decision)
        model_folder.save_model(folder, saved, card)
        return named

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        folder = Path(folder).expanduser()
        saved = model_folder.load_model(folder)
        if (kind := saved.settings.get("kind")) in ("enron", "transactions"):
            raise FraudlangError(f"{folder} holds no text model. Use `fraudlang {kind} score`.")
        try:
            return cls.from_saved(saved)
        except (KeyError, TypeError, ValueError) as error:
            raise model_folder.damaged(folder, error) from error

    def to_saved(self) -> model_folder.SavedModel:
        return model_folder.SavedModel(self.settings(), self.method.arrays() | {"seen": self.seen})

    @classmethod
    def from_saved(cls, saved: model_folder.SavedModel) -> Self:
        settings, arrays = saved
        return cls(
            _METHODS[settings["method"]].from_arrays(arrays),
            Parser(**settings["parser"]),
            settings["encoder"] and Encoder(**settings["encoder"]),
            Decision.from_json(settings["decision"]),
            settings["training"],
            settings["validation"],
            arrays["seen"],
            Columns.from_json(settings["columns"]),
            settings["name"],
        )

    def settings(self) -> dict[str, Any]:
        return {
            "kind": "text",
            "name": self.name,
            "method": self.method.name,
            "parser": asdict(self.parser),
            "encoder": self.encoder and asdict(self.encoder),
            "columns": asdict(self.columns),
            "training": self.training,
            "validation": self.validation,
            "decision": self.decision.to_json(),
        }

    def _scores(self, parses: Sequence[Parse | None], fields: Sequence[Fields]) -> list[float]:
        pairs = zip(parses, self.column_problems(fields), strict=True)
        found = self.weigh([None if problem else parse for parse, problem in pairs], fields)
        return [evidence.score if evidence else np.nan for evidence in found]

    def _feature_cells(self, fields: Mapping[str, object]) -> Fields:
        return {name: as_text(fields[name]) for name in self.columns.features if name in fields}


def check_goal(method: str, goal: Goal, base_rate: float | None) -> None:
    if method == "vote" and (base_rate or goal.miss_cost):
        raise FraudlangError(
            "A vote is no probability, so --base-rate and costs need --method pooled."
        )
