"""Train a text model on a file of labelled events."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sqlalchemy import Engine

from fraudlang.batches import in_batches, on_all_cores
from fraudlang.evaluation.goals import Goal
from fraudlang.evaluation.summary import figure_lines
from fraudlang.jobs.parsed_batch import ParsedBatch
from fraudlang.model_folder import check_destination
from fraudlang.progress import advance, log
from fraudlang.reading.events import Event, as_names, choose_columns, read_events, read_verdicts
from fraudlang.reading.tables import open_table
from fraudlang.store.connection import open_store
from fraudlang.store.runs import Run, begin_run, finish_run, record_model
from fraudlang.text.card import how_tested
from fraudlang.text.corpus import Recipe
from fraudlang.text.fitting import check_classes, fit_model
from fraudlang.text.gathering import Annotations
from fraudlang.text.model import TextModel
from fraudlang.text.parsing.parse import Parse
from fraudlang.text.parsing.parser import Parser
from fraudlang.text.pretrained.encoder import Encoder


def train(
    file: str | Path,
    model: str | Path,
    *,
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
    check_destination(Path(model).expanduser())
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
    with open_table(file, encoding=encoding, sheet=sheet) as table:
        columns = choose_columns(
            table,
            text=as_names(text),
            id=id,
            label=label,
            labelled=True,
            features=as_names(feature),
            group=group,
            time=time,
        )
        events = list(read_events(table, columns))
    labels = read_verdicts(events, columns, as_names(fraud))
    check_classes(labels)
    annotations = Annotations(labels, [event.fields for event in events], columns)

    with open_store(demo=demo) as store:
        run = begin_run(store, "train", file, source)
        parses, newly_parsed = _parse_and_store(events, labels, recipe, store, run)
        check_classes([label for label, parse in zip(labels, parses, strict=True) if parse])
        fitted = fit_model(annotations.corpus(parses), recipe)
        saved = replace(fitted, columns=replace(columns, fraud=as_names(fraud))).save(model)
        record_model(store, run, saved.version, saved.settings())
        finish_run(store, run, len(events), newly_parsed)
    log.info(
        "Trained on {fraudulent:,} fraudulent, {legitimate:,} legitimate and {unlabelled:,} "
        "unlabelled events.".format(**saved.training)
    )
    if not demo:  # whose fictional rows say nothing of accuracy
        _report(saved)
    log.info("Saved %s in %s.", saved.version, model)
    return saved


def _report(model: TextModel) -> None:
    log.info("%s", model.decision.describe())
    log.info("%s", how_tested(model.settings()))
    for line in figure_lines(model.validation) if model.validation else ():
        log.info("%s", line)
    for problem in model.training["problems"]:
        log.warning("Warning: %s", problem)


def _parse_and_store(
    events: list[Event], labels: list[bool | None], recipe: Recipe, store: Engine, run: Run
) -> tuple[list[Parse | None], int]:
    def work(rows: list[int]) -> ParsedBatch:
        batch = ParsedBatch.of([events[row] for row in rows], recipe.parser, recipe.encoder, store)
        with store.begin() as connection:
            batch.save(connection, run, [labels[row] for row in rows])
        return batch

    parses: list[Parse | None] = []
    newly_parsed = 0
    batches = in_batches(range(len(events)), lambda row: len(events[row].description))
    for batch in on_all_cores(work, batches):
        parses += map(batch.parses.get, batch.texts)
        newly_parsed += len(batch.new)
        advance("Parsing", len(parses) / len(events), f"{len(parses):,} events")
    return parses, newly_parsed
