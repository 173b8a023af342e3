"""Train a text model on a file of labelled events."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from sqlalchemy import Engine

from fraudlang.batches import in_batches, on_all_cores
from fraudlang.errors import FraudlangError
from fraudlang.evaluation.goals import Goal
from fraudlang.evaluation.summary import figure_lines, side_by_side_lines
from fraudlang.io.reading.events import (
    Columns,
    Event,
    as_names,
    choose_columns,
    read_all_events,
    read_verdicts,
)
from fraudlang.io.reading.tables import Table, open_table
from fraudlang.jobs.query_input import file_or_query
from fraudlang.language.parsing.parse import Parse
from fraudlang.language.parsing.parser import Parser
from fraudlang.language.pretrained.encoder import Encoder
from fraudlang.models.folder import check_destination
from fraudlang.models.text.card import how_compared, how_tested
from fraudlang.models.text.corpus import Recipe
from fraudlang.models.text.fitting import check_classes, fit_model
from fraudlang.models.text.gathering import Annotations
from fraudlang.models.text.model import TextModel
from fraudlang.progress import advance, log
from fraudlang.steps.parsed_batch import ParsedBatch
from fraudlang.store.connection import open_store
from fraudlang.store.runs import Run, begin_run, finish_run, record_model
from fraudlang.store.verdicts import labelled_events, latest_columns

_Labelled = tuple[list[Event], list[bool | None], Columns]


def train(
    file: str | Path | None,
    model: str | Path,
    *,
    query: str | None = None,
    from_store: bool = False,
    against: str | Path | None = None,
    text: str | Sequence[str] = (),
    label: str | None = None,
    fraud: str | Sequence[str] = (),
    id: str | None = None,
    feature: str | Sequence[str] = (),
    group: str | None = None,
    time: str | None = None,
    method: str = "pooled",
    parser: str = "builtin",
    language: str = "en",
    stanza_models: str | None = None,
    vectors: str | Path | None = None,
    encoder: str | Path | None = None,
    without: str | Sequence[str] = (),
    base_rate: float | None = None,
    seed: int = 0,
    source: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    demo: bool = False,
    **goal: float | None,
) -> TextModel:
    """Train on `file`, save the model in the folder `model`, and store the events and parses.

    The arguments are the options of `fraudlang train`.
    """
    check_destination(Path(model).expanduser(), "text")
    recipe = Recipe(
        method,
        Parser(parser, language, stanza_models),
        Encoder.find(encoder) if encoder else None,
        vectors,
        as_names(without),
        Goal(**goal),
        base_rate,
        seed,
    )
    old = TextModel.load(against) if against else _replaced_model(model)
    asked = Columns(as_names(text), id, label, as_names(feature), group, time, as_names(fraud))
    if from_store and (file is not None or query or text or id or label or fraud):
        raise FraudlangError(
            "--from-store takes no FILE, --query, --text, --id, --label or --fraud."
        )
    if not (from_store or file is not None or query):
        raise FraudlangError("Give a FILE of labelled events, --query SQL or --from-store.")
    with ExitStack() as stack:
        if from_store:
            store = stack.enter_context(open_store(demo=demo))
            events, labels, columns = _stored_events(store, source, asked)
        else:
            file, source = stack.enter_context(file_or_query(file, query, source, demo))
            with open_table(file, encoding=encoding, sheet=sheet) as table:
                events, labels, columns = _table_events(table, asked)
        check_classes(labels)
        annotations = Annotations(labels, [event.fields for event in events], columns)
        run = None
        if file:
            store = stack.enter_context(open_store(demo=demo))
            run = begin_run(store, "train", file, source)
        parses, newly_parsed = _parse_and_store(events, labels, recipe, store, run)
        check_classes([label for label, parse in zip(labels, parses, strict=True) if parse])
        fitted = fit_model(annotations.corpus(parses), recipe, old)
        saved = replace(fitted, columns=columns).save(model)
        if run:
            record_model(store, run, saved.version, saved.settings())
            finish_run(store, run, len(events), newly_parsed)
    log.info(
        "Trained on {fraudulent:,} fraudulent, {legitimate:,} legitimate and {unlabelled:,} "
        "unlabelled events. Texts newly parsed: {0:,}.".format(newly_parsed, **saved.training)
    )
    if not demo:  # whose fictional rows say nothing of accuracy
        _report(saved)
    log.info("Saved %s in %s.", saved.version, model)
    return saved


def _replaced_model(folder: str | Path) -> TextModel | None:
    """The model in the folder, if there is one that can still score."""
    try:
        old = TextModel.load(folder)
        old.score(["A trial."])
    except FraudlangError:
        return None
    return old


def _table_events(table: Table, asked: Columns) -> _Labelled:
    columns = choose_columns(
        table,
        text=asked.text,
        id=asked.id,
        label=asked.label,
        labelled=True,
        features=asked.features,
        group=asked.group,
        time=asked.time,
    )
    events = read_all_events(table, columns)
    return events, read_verdicts(events, columns, asked.fraud), replace(columns, fraud=asked.fraud)


def _stored_events(store: Engine, source: str | None, asked: Columns) -> _Labelled:
    """The new model expects the text, id and label where the last one on these events did."""
    events, labels = labelled_events(store, source)
    if not events:
        raise FraudlangError(
            f"No stored event{f' of the source {source!r}' if source else ''} has a verdict. "
            "Store some with `fraudlang label FILE`."
        )
    last = Columns.from_json(latest_columns(store, source) or {"text": ["text"]})
    needed = list(filter(None, (*asked.features, asked.group, asked.time)))
    for name in needed:
        if not any(name in event.fields for event in events):
            raise FraudlangError(f"No stored event with a verdict has a column {name!r}.")
    events = [replace(e, fields=dict.fromkeys(needed, "") | e.fields) for e in events]
    return (
        events,
        labels,
        replace(asked, text=last.text, id=last.id, label=last.label, fraud=last.fraud),
    )


def _report(model: TextModel) -> None:
    log.info("%s", model.decision.describe())
    log.info("%s", how_tested(model.settings()))
    for line in figure_lines(model.validation) if model.validation else ():
        log.info("%s", line)
    if comparison := model.training["comparison"]:
        log.info("%s", how_compared(comparison))
        for line in (
            side_by_side_lines({k: comparison[k] for k in ("old", "new")})
            if comparison["new"]
            else ()
        ):
            log.info("%s", line)
    for problem in model.training["problems"]:
        log.warning("Warning: %s", problem)


def _parse_and_store(
    events: list[Event], labels: list[bool | None], recipe: Recipe, store: Engine, run: Run | None
) -> tuple[list[Parse | None], int]:
    def work(rows: list[int]) -> ParsedBatch:
        batch = ParsedBatch.of([events[row] for row in rows], recipe.parser, recipe.encoder, store)
        with store.begin() as connection:
            if run:
                batch.save(connection, run, [labels[row] for row in rows])
            else:
                batch.save_parses(connection)
        return batch

    parses: list[Parse | None] = []
    newly_parsed = 0
    batches = in_batches(range(len(events)), lambda row: len(events[row].description))
    for batch in on_all_cores(work, batches):
        parses += map(batch.parses.get, batch.texts)
        newly_parsed += len(batch.new)
        advance("Parsing", len(parses) / len(events), f"{len(parses):,} events")
    return parses, newly_parsed
