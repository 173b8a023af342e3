"""Train a text model, on labelled records or on what the store has learned."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from fraudlang.engines import wants_spark
from fraudlang.errors import FraudlangError
from fraudlang.evaluation.aiming import take_goal
from fraudlang.io.reading.columns import as_names
from fraudlang.io.reading.event_columns import choose_columns
from fraudlang.io.reading.events import read_all_events, read_verdicts, time_formats, with_moments
from fraudlang.io.reading.input import Input
from fraudlang.io.reading.tables import Records, Table
from fraudlang.jobs.querying import records_or_query
from fraudlang.jobs.releasing import given_options, live_model, one_source, release
from fraudlang.jobs.stored_events import Labelled, choose_sources, recall, scope_of
from fraudlang.jobs.suggesting import suggest
from fraudlang.jobs.training_parses import parse_and_store
from fraudlang.language.parsing.parser import Parser
from fraudlang.language.pretrained.choice import Choice, choose_encoder
from fraudlang.language.pretrained.source import Source
from fraudlang.models.folder import check_destination
from fraudlang.models.text.corpus import Recipe
from fraudlang.models.text.fitting import check_classes, fit_model
from fraudlang.models.text.gathering import Annotations
from fraudlang.models.text.model import TextModel
from fraudlang.progress import log
from fraudlang.records import Columns
from fraudlang.store.connection import Store
from fraudlang.store.runs import begin_run

_RECIPE_OPTIONS = (
    "method",
    "parser",
    "language",
    "stanza_models",
    "encoder",
    "fine_tune",
    "vectors",
    "without",
    "seed",
    "sample",
)


def train_text(
    store: Store,
    records: Records | None,
    folder: str | Path,
    /,
    *,
    query: str | None = None,
    from_store: bool = False,
    against: str | Path | None = None,
    source: str | Sequence[str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    header: bool | None = None,
    engine: str | None = None,
    master: str | None = None,
    **options: Any,
) -> TextModel:
    """Train a new version in `folder`. `options` are those of `_asked_columns` and `_recipe`."""
    check_destination(place := Path(folder).expanduser(), "text")
    on_spark = wants_spark(engine or "local", master, place)  # the records are read here
    options, sources = given_options(options), as_names(source or ())
    incumbent = _usable(live_model(TextModel, folder))
    old = TextModel.load(against) if against else incumbent
    parent = (live_model(TextModel, folder) or old) if from_store else None
    asked = _asked_columns(options)
    recipe, run = _recipe(options, parent), None
    if from_store:
        if records is not None or query or asked.text or asked.id or asked.label or asked.fraud:
            raise FraudlangError(
                "--from-store takes no file, --query, --text, --id, --label or --fraud."
            )
        with store.begin() as connection:
            chosen, before = choose_sources(connection, sources, parent)
            before = before if parent else replace(before, features=(), group=None, time=None)
            columns = replace(before, **given_options(asdict(asked)))
            columns = replace(columns, reads_subject=before.reads_subject and not asked.text)
            scope = scope_of(connection, sources, parent)
            data, runs = recall(connection, scope, columns, parent, for_training=True), scope.runs
    elif records is None and query is None:
        raise FraudlangError("Give a file of labelled events, --query SQL or --from-store.")
    else:
        with ExitStack() as stack:
            opened = records_or_query(store, records, query, one_source(sources))
            records, stored_as = stack.enter_context(opened)
            given = Input(records, encoding=encoding, sheet=sheet, header=header)
            table = stack.enter_context(given.open())
            columns = choose_columns(table, asked, labelled=True)
            data = _read_labelled(table, columns)
    check_classes(data.labels)
    annotations = Annotations(
        data.labels, [event.fields for event in data.events], columns, review=data.review
    )
    if not from_store:
        run = begin_run(store, "train", given.path or place, stored_as, asdict(columns))
        chosen, runs = [run.source], [run.id]
    parses, newly_parsed = parse_and_store(data, recipe, store, run, on_spark, master)
    log.info(f"Texts newly parsed: {newly_parsed:,}.")
    check_classes([label for label, parse in zip(data.labels, parses, strict=True) if parse])
    corpus = annotations.corpus(parses)
    del data, annotations  # most of a gigabyte for a million events
    was_cold = bool(parent and parent.is_cold)
    fitted = fit_model(corpus, recipe, old, was_cold=was_cold)
    fitted = replace(fitted, columns=columns)
    fitted.training.update(sources=chosen, runs=runs)
    if parent and not was_cold:  # verdicts are no fair replay of an account
        fitted.training["account_weights"] = parent.training.get("account_weights")
    is_gated = from_store and fitted.training["comparison"]
    saved = release(store, fitted, folder, incumbent if is_gated else None)
    if run:
        run.with_model(saved).finish(len(parses), newly_parsed)
    if saved.is_cold:  # so that the live queue has something to offer
        suggest(store, saved)
    return saved


def _read_labelled(table: Table, columns: Columns) -> Labelled:
    times = table.settle(time_formats(columns))
    events = with_moments(read_all_events(table, columns), times)
    return Labelled(events, read_verdicts(events, columns))


def _asked_columns(options: dict[str, Any]) -> Columns:
    """Take the options that name columns out of `options`."""
    lists = {role: as_names(options.pop(role, ())) for role in ("text", "fraud")}
    names = {role: options.pop(role, None) for role in ("id", "label", "group", "time", "account")}
    if not names["time"]:  # an account on both sides of a random split would flatter the model
        names["group"] = names["group"] or names["account"]
    return Columns.from_json(lists | names | {"features": as_names(options.pop("feature", ()))})


def _recipe(options: dict[str, Any], parent: TextModel | None) -> Recipe:
    """What `options` leave open is as it was for `parent`, or else the default."""
    goal, base_rate = take_goal(options)
    for name in options.keys() - {*_RECIPE_OPTIONS}:
        raise FraudlangError(f"Training a text model takes no --{name.replace('_', '-')}.")
    before = Recipe()
    if parent:
        before = Recipe(parser=parent.parser, seed=parent.training["seed"])
        if options.get("method", parent.method.name) == parent.method.name:
            before = replace(
                before,
                method=parent.method.name,
                encoder=parent.encoder,
                checkpoint=(tuned := parent.training.get("fine_tuned")) and Source(**tuned),
                without=tuple(parent.training["without"]),
                goal=parent.decision.goal,
                base_rate=parent.decision.base_rate,
            )
        vectors = parent.training.get("options", {}).get("vectors")
        if not (
            vectors or "vectors" in options or parent.training["vectors"].startswith("trained")
        ):
            raise FraudlangError(
                f"Give --vectors again: the model had {parent.training['vectors']!r}."
            )
        before = replace(
            before, vectors=vectors, sample=parent.training.get("options", {}).get("sample")
        )
    if {"parser", "language", "stanza_models"} & options.keys():
        engine, language, models = asdict(before.parser).values()
        options["parser"] = Parser(
            options.get("parser", engine),
            options.pop("language", language),
            options.pop("stanza_models", models),
        )
    asked = options.pop("encoder", None), options.pop("fine_tune", None)
    options |= choose_encoder(*asked, Choice(before.encoder, before.checkpoint))._asdict()
    if "without" in options:
        options["without"] = as_names(options["without"])
    goal = goal if goal.given() else before.goal
    return replace(before, **options, goal=goal, base_rate=base_rate or before.base_rate)


def _usable(model: TextModel | None) -> TextModel | None:
    """The model, if it can still score: its encoder or stanza's models may be gone."""
    try:
        return model if model and model.score(["A trial."]).size else None
    except FraudlangError:
        return None
