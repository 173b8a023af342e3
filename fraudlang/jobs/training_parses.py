"""Parse and store the events of a training run, on this machine's cores or on Spark."""

from contextlib import closing
from functools import partial

from fraudlang.batches import in_batches, on_all_cores
from fraudlang.jobs.stored_events import Labelled
from fraudlang.language.parsing.packed import PackedParse, pack
from fraudlang.language.parsing.parser import Parser
from fraudlang.language.pretrained.encoder import Encoder
from fraudlang.models.text.corpus import Recipe
from fraudlang.progress import advance
from fraudlang.records import Event
from fraudlang.scoring.parsed_batch import ParsedBatch
from fraudlang.store.connection import Store
from fraudlang.store.events import save_file_labels
from fraudlang.store.judged import catch_up
from fraudlang.store.runs import Run

type Parsed = tuple[list[PackedParse | None], int]  # each event's parse, and how many are new


def parse_and_store(
    data: Labelled,
    recipe: Recipe,
    store: Store,
    run: Run | None,
    on_spark: bool,
    master: str | None,
) -> Parsed:
    """Parse the texts that the store lacks. With a `run`, store the events and labels too."""
    work = partial(_parse_batch, recipe.parser, recipe.encoder, store, run)
    pairs = zip(data.events, data.labels, strict=True)
    batches = in_batches(pairs, lambda pair: len(pair[0].description))
    if on_spark:
        from fraudlang.engines.spark.parsing import on_executors

        results = on_executors(work, batches, store, master)
    else:
        results = on_all_cores(work, batches, spare=True)
    parses: list[PackedParse | None] = []
    newly_parsed = 0
    with closing(results):
        for packed, new in results:
            parses += packed
            newly_parsed += new
            advance("Parsing", len(parses) / len(data.events), f"{len(parses):,} events")
    if not run and (newly_parsed or recipe.encoder):  # some events may be forgotten by now
        with store.begin() as connection:
            connection.exec_driver_sql("select lock_records(); select drop_loose_parses()")
    return parses, newly_parsed


def _parse_batch(
    parser: Parser,
    encoder: Encoder | None,
    store: Store,
    run: Run | None,
    pairs: list[tuple[Event, bool | None]],
) -> Parsed:
    batch = ParsedBatch.of([event for event, _ in pairs], parser, encoder, store)
    if run:
        marks = batch.marks
        with run.loading() as connection:
            identities = batch.save(connection, run)
            save_file_labels(connection, run, identities, [label for _, label in pairs])
            batch.join_campaigns(connection, run, identities, marks)
        # Now and not after the last batch, when it would keep verdicts waiting for minutes.
        with run.loading() as connection:
            catch_up(connection)
    elif batch.new or batch.newly_encoded:
        with store.begin() as connection:
            batch.save_parses(connection)
    return list(map(pack, batch.by_event)), len(batch.new)
