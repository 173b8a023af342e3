"""A trained text model: a method's weights, with the parser and columns that they expect."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import repeat
from pathlib import Path
from typing import Any, Self

import numpy as np

from fraudlang.arrays import Floats
from fraudlang.batches import in_batches, on_all_cores
from fraudlang.errors import FraudlangError
from fraudlang.evaluation.goals import Goal
from fraudlang.io.reading.formats import ColumnFormat
from fraudlang.io.reading.tables import open_table
from fraudlang.language.dependencies import Dependencies
from fraudlang.language.near_duplicates import Sketches
from fraudlang.language.parsing.parse import Parse
from fraudlang.language.parsing.parser import Parser
from fraudlang.language.preparing import (
    OK,
    Prepared,
    as_text,
    as_texts,
    parse_each_once,
    prepare,
    with_hidden,
)
from fraudlang.language.pretrained.encoder import Encoder
from fraudlang.models.card import Description
from fraudlang.models.folder import SavedModel, Settings
from fraudlang.models.model import Model
from fraudlang.models.text.aggregation import Evidence
from fraudlang.models.text.corpus import Fields
from fraudlang.models.text.description import describe
from fraudlang.models.text.explanation import Explanation
from fraudlang.models.text.languages import Languages
from fraudlang.models.text.pooled.method import Pooled
from fraudlang.models.text.vote import Vote
from fraudlang.records import Columns

_METHODS: dict[str, type[Pooled] | type[Vote]] = {"pooled": Pooled, "vote": Vote}


@dataclass(frozen=True, eq=False, repr=False)
class TextModel(Model):
    """Scores and explains text, with no database. An event is flagged above `threshold`."""

    kind = "text"

    method: Pooled | Vote
    parser: Parser
    encoder: Encoder | None
    seen: Sketches  # of the labelled training texts
    columns: Columns = Columns(("text",))
    name: str = "model"
    languages: Languages = Languages()

    def __post_init__(self) -> None:
        check_goal(self.method.name, self.decision.goal, self.decision.base_rate)

    @property
    def formats(self) -> tuple[ColumnFormat, ...]:
        return tuple(self.method.formats)

    @property
    def is_cold(self) -> bool:
        """Whether unlabelled events stood in for legitimate ones, so that scores only rank."""
        return self.decision.quantiles is not None

    def with_formats(self, formats: Sequence[ColumnFormat]) -> Self:
        if tuple(formats) == self.formats:
            return self
        return replace(self, method=self.method.with_formats(formats), saved_as=self._name_to_keep)

    def score(
        self, texts: Iterable[str], fields: Iterable[Mapping[str, object]] | None = None
    ) -> Floats:
        """Score each plain or HTML text. Give NaN where there is nothing to score.

        `fields` has each event's feature columns, by name. One left out counts as the average.
        """

        cells = None if fields is None else list(map(self._feature_cells, fields))
        model = self._settled(cells or [])

        def score_batch(events: list[tuple[str, Fields]]) -> list[float]:
            parses = self.read([prepare(description) for description, _ in events])
            return model._scores(parses, [own for _, own in events])

        events = zip(as_texts(texts), cells or repeat({}), strict=cells is not None)
        batches = on_all_cores(score_batch, in_batches(events, lambda event: len(event[0])))
        return np.array([score for batch in batches for score in batch])

    def read(self, prepared: Sequence[Prepared]) -> list[Parse | None]:
        """Parse one batch, and keep each event's worst reading."""
        texts = (text for own in prepared for text in own.readings)
        return self.keep_worst(prepared, parse_each_once(texts, self.parser, self.encoder))

    def keep_worst(
        self, prepared: Sequence[Prepared], parses: Mapping[str, Parse]
    ) -> list[Parse | None]:
        """Choose the parse of each event's highest-scoring reading, or the likeliest in a tie."""
        rivals = list({text: 0 for own in prepared if own.others for text in own.readings})
        weighed = self.weigh([parses[text] for text in rivals], [{}] * len(rivals))
        scores = {text: own.score for text, own in zip(rivals, weighed, strict=True) if own}
        kept = [
            parses.get(max(own.readings, key=scores.__getitem__) if own.others else own.text)
            for own in prepared
        ]
        weighs_hiding = isinstance(self.method, Pooled) and self.method.parts.hiding
        return list(map(with_hidden, kept, prepared)) if weighs_hiding else kept

    def score_parses(self, parses: Sequence[Parse], fields: Sequence[Fields]) -> Floats:
        def score_batch(rows: list[int]) -> list[float]:
            return self._scores([parses[row] for row in rows], [fields[row] for row in rows])

        batches = in_batches(range(len(parses)), lambda row: len(parses[row].text))
        return np.array([score for batch in on_all_cores(score_batch, batches) for score in batch])

    def explain(self, text: str, fields: Mapping[str, object] | None = None) -> Explanation:
        cells = self._feature_cells(fields or {})
        model, prepared = self._settled([cells]), prepare(text)
        if (status := model.column_problems([cells])[0] or prepared.status) != OK:
            raise FraudlangError(f"That cannot be scored ({status}).")
        (parse,) = self.read([prepared])
        (evidence,) = model.weigh([parse], [cells])
        assert parse and evidence
        values = {name: cells.get(name) for name in self.columns.features}
        status = self.languages.status(parse) or OK
        return Explanation.of(parse, evidence, self.method.name, self.threshold, values, status)

    def weigh(
        self, parses: Sequence[Parse | None], fields: Sequence[Fields]
    ) -> list[Evidence | None]:
        """Work out the evidence for a batch of events that `column_problems` has passed."""
        usable = {row: parse for row, parse in enumerate(parses) if parse}
        found = {}
        if usable:
            batch, cells = Dependencies(list(usable.values())), [fields[row] for row in usable]
            evidence = self.method.weigh(batch, cells, self.decision.shift)
            found = dict(zip(usable, evidence, strict=True))
        return [found.get(row) for row in range(len(parses))]

    def column_problems(self, fields: Sequence[Fields]) -> list[str | None]:
        """Give a status to each event with a feature cell in another format than training's."""
        problems: list[str | None] = [None] * len(fields)
        for form in self.formats:
            for row in np.flatnonzero(form.unreadable([own.get(form.name, "") for own in fields])):
                problems[row] = f"unreadable: column {form.name!r} is not a {form.kind}"
        return problems

    def save(self, folder: str | Path, *, live: bool = True) -> Self:
        named = replace(self, name=Path(folder).expanduser().resolve().name)
        return super(TextModel, named).save(folder, live=live)

    def arrays(self) -> dict[str, np.ndarray]:
        kept = self.encoder.arrays() if self.encoder else {}
        return self.method.arrays() | self.languages.arrays() | kept | {"seen": self.seen}

    def describe(self) -> Description:
        return describe(self._own_settings(), self.training, self.validation)

    def _own_settings(self) -> Settings:
        return {
            "name": self.name,
            "method": self.method.name,
            "parser": asdict(self.parser),
            "encoder": self.encoder and self.encoder.settings(),
            "columns": asdict(self.columns),
        }

    def _identity(self) -> Settings:
        encoder = self.encoder and self.encoder.version
        return {"parser": self.parser.version, "encoder": encoder, "text": self.columns.text}

    @classmethod
    def _own_fields(cls, saved: SavedModel) -> dict[str, Any]:
        settings, arrays = saved
        return {
            "method": _METHODS[settings["method"]].from_arrays(arrays),
            "parser": Parser(**settings["parser"]),
            "encoder": settings["encoder"] and Encoder.from_saved(settings["encoder"], arrays),
            "seen": arrays["seen"],
            "columns": Columns.from_json(settings["columns"]),
            "name": settings["name"],
            "languages": Languages.from_arrays(arrays),
        }

    def _settled(self, fields: Sequence[Fields]) -> Self:
        """Make the model read numbers and dates as these cells write them."""
        if not (self.formats and any(fields)):
            return self
        return self.with_formats(open_table(fields).settle(self.formats))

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
