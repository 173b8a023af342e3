"""Train a text model on a file of labelled events."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sqlalchemy import Engine

from fraudlang.batches import in_batches, on_all_cores
from fraudlang.jobs.parsed_batch import ParsedBatch
from fraudlang.model_folder import check_destination
from fraudlang.progress import advance, log
from fraudlang.reading.events import Event, as_names, choose_columns, read_events
from fraudlang.reading.labels import read_labels
from fraudlang.reading.tables import open_table
from fraudlang.store.connection import open_store
from fraudlang.store.runs import Run, begin_run, finish_run, record_model
from fraudlang.text.fitting import Recipe, check_classes, fit_model
from fraudlang.text.model import TextModel
from fraudlang.text.parsing.parse import Parse
from fraudlang.text.parsing.parser import Parser


def train(
    file: str | Path,
    model: str | Path,
    *,
    text: str | Sequence[str] = (),
    label: str | None = None,
    fraud: str | Sequence[str] = (),
    id: str | None = None,
    method: str = "pooled",
    parser: str = "builtin",
    language: str = "en",
    stanza_models: str | None = None,
    vectors: str | Path | None = None,
    seed: int = 0,
    source: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    demo: bool = False,
) -> TextModel:
    """Train on `file`, save the model in the folder `model`, and store the events and parses.

    The arguments are the options of `fraudlang train`.
    """
    recipe = Recipe(method, Parser(parser, language, stanza_models), vectors, seed)
    check_destination(Path(model).expanduser())
    with open_table(file, encoding=encoding, sheet=sheet) as table:
        columns = choose_columns(table, text=as_names(text), id=id, label=label, labelled=True)
        events = list(read_events(table, columns))
    assert columns.label is not None
    verdicts = ["" if event.problem else event.fields[columns.label] for event in events]
    labels = read_labels(verdicts, as_names(fraud), column=columns.label)
    check_classes(labels)

    with open_store(demo=demo) as store:
        run = begin_run(store, "train", file, source)
        parses, newly_parsed = _parse_and_store(events, labels, recipe.parser, store, run)
        usable = [(parse, label) for parse, label in zip(parses, labels, strict=True) if parse]
        if left_out := len(events) - len(usable):
            log.info("Rows left out for want of usable text: %s.", f"{left_out:,}")
        fitted = fit_model([parse for parse, _ in usable], [label for _, label in usable], recipe)
        saved = replace(fitted, columns=columns).save(model)
        record_model(store, run, saved.version, saved.settings())
        finish_run(store, run, len(events), newly_parsed)
    log.info(
        "Trained on {fraudulent:,} fraudulent, {legitimate:,} legitimate and {unlabelled:,} "
        "unlabelled events.".format(**saved.training)
    )
    log.info("Saved %s in %s.", saved.version, model)
    return saved


def _parse_and_store(
    events: list[Event], labels: list[bool | None], parser: Parser, store: Engine, run: Run
) -> tuple[list[Parse | None], int]:
    def work(rows: list[int]) -> ParsedBatch:
        batch = ParsedBatch.of([events[row] for row in rows], parser, store)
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
