"""Test a saved text model on a labelled file."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from fraudlang.batches import in_batches
from fraudlang.errors import FraudlangError
from fraudlang.evaluation.metrics import Figures, measure
from fraudlang.io.reading.columns import as_names
from fraudlang.io.reading.event_columns import choose_columns
from fraudlang.io.reading.events import read_all_events, read_verdicts
from fraudlang.io.reading.tables import Records, open_table
from fraudlang.language.near_duplicates import copies_among
from fraudlang.language.preparing import parse_all, prepare
from fraudlang.models.text.checks import find_problems
from fraudlang.models.text.gathering import Annotations
from fraudlang.models.text.model import TextModel
from fraudlang.records import Columns


def evaluate(
    file: Records,
    model: str | Path | TextModel,
    *,
    text: str | Sequence[str] = (),
    label: str | None = None,
    fraud: str | Sequence[str] = (),
    id: str | None = None,
    group: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    header: bool | None = None,
) -> Figures:
    """Measure a text model on labelled events, with no database.

    The figures under "unseen" are for the events that the model was not trained on. The arguments
    are the options of `fraudlang evaluate`.
    """
    tested = model if isinstance(model, TextModel) else TextModel.load(model)
    with open_table(file, encoding=encoding, sheet=sheet, header=header) as table:
        asked = Columns(as_names(text), id, label, group=group, fraud=as_names(fraud))
        remembered = replace(tested.columns, time=None)
        columns = choose_columns(table, asked, remembered, labelled=True)
        tested = tested.with_formats(table.settle(tested.formats))
        events = read_all_events(table, columns)
    labels = read_verdicts(events, columns, tested.columns.fraud)
    fields = [event.fields for event in events]
    prepared = [
        prepare("" if verdict is None or problem else event.description)
        for event, verdict, problem in zip(
            events, labels, tested.column_problems(fields), strict=True
        )
    ]
    if not (texts := [text for event in prepared for text in event.readings if text]):
        raise FraudlangError(f"{table.name} has no event with both a verdict and text to score.")
    annotations = Annotations(labels, fields, columns, tested.method.formats)
    parses = {
        parse.text: parse for parse in parse_all(texts, tested.parser, tested.encoder) if parse
    }
    batches = in_batches(prepared, lambda event: sum(map(len, event.readings)))
    corpus = annotations.corpus(
        [parse for some in batches for parse in tested.keep_worst(some, parses)]
    )
    scores = tested.score_parses(corpus.parses, corpus.fields)
    seen = copies_among(corpus.sketches, tested.seen)

    def figures(rows: np.ndarray | slice) -> Figures:
        flagged = scores[rows] > tested.threshold
        return measure(corpus.fraud[rows], scores[rows], flagged, groups=corpus.groups[rows])

    return figures(slice(None)) | {
        "model": tested.version,
        "threshold": tested.threshold,
        "left_out": len(events) - len(scores),
        "seen": int(seen.sum()),
        "seen_share": float(seen.mean()),
        "unseen": None if seen.all() else figures(~seen),
        "problems": find_problems(corpus),
    }
