"""The history of a table's entities, from every place that knows some of it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from fraudlang.arrays import Floats
from fraudlang.io.reading.input import Input
from fraudlang.io.reading.records import Marked
from fraudlang.io.reading.tables import Records, is_path
from fraudlang.models.tables.ids import Ids, row_ids
from fraudlang.models.tables.ledger import Ledger
from fraudlang.models.tables.values import read_rows
from fraudlang.models.tables.windows import DAY
from fraudlang.models.transactions.gaps import warn_of_gaps
from fraudlang.progress import advance
from fraudlang.scoring.rows import RowSteps
from fraudlang.store.row_history import load_history, load_history_of, save_history, stored_keys
from fraudlang.store.row_scores import stored_ids
from fraudlang.store.runs import begin_run


class Held(NamedTuple):
    """A table that is in memory."""

    batches: list[Marked]

    def marked_batches(self) -> list[Marked]:
        return self.batches


def history_of(table: Held, steps: Any, given: Input, earlier: Sequence[Records]) -> Floats | None:
    """Work out each row's history features, and store what later files need to know of it."""
    advance("Reading the history")
    model, run = steps.model, steps.run
    known = [_of_earlier(records, steps, given) for records in earlier][::-1]
    if not (ledger := _remember(table, steps)):
        return None
    if np.isnan(ledger.times).all():
        return model.history(ledger)
    first, last = float(np.nanmin(ledger.times)), float(np.nanmax(ledger.times))
    if run:
        period = first - model.design.horizon * DAY, last
        has_blanks = bool((ledger.labels < 0).any())
        known.append(
            load_history(run, model.history_name, ledger.entities.shape[1], *period, has_blanks)
        )
    before = Ledger.joined(*filter(None, known), model.past)
    warn_of_gaps(ledger.joined(before), first, last, model.design.roles.label_delay)
    return model.history(ledger, before)


def history_in_stream(table: Held, steps: Any) -> Floats:
    """Like `history_of`, for a few rows that follow those in the store as if in one file."""
    model, run, name = steps.model, steps.run, steps.model.history_name
    ledger, ids = _ledger_of(table, steps)
    if not (times := ledger.times[~np.isnan(ledger.times)].tolist()):
        return model.history_among(ledger, ledger)
    if holders := stored_keys(run, name, times):
        ledger = ledger.after(holders, stored_ids(ids).to_pylist())
    save_history(run, name, ledger, ids)
    period = min(times) - model.design.horizon * DAY, max(times)
    return model.history_among(ledger, load_history_of(run, name, ledger.entities, *period))


def _of_earlier(records: Records, steps: RowSteps, scored: Input) -> Ledger | None:
    given = Input(
        records, encoding=scored.encoding if is_path(records) else None, header=scored.header
    )
    with given.open() as table:
        own = RowSteps.of(steps.model, given, table)
        held = Held(table.all_marked_batches())
    if not steps.run:
        return _remember(held, own)
    source = None if given.path else steps.run.source
    run = begin_run(steps.run.store, "history", given.path, source)
    ledger = _remember(held, replace(own, run=run))
    run.finish(len(ledger.keys) if ledger else 0)
    return ledger


def _remember(table: Held, steps: Any) -> Ledger | None:
    if not table.batches:
        return None
    ledger, ids = _ledger_of(table, steps)
    if steps.run:
        save_history(steps.run, steps.model.history_name, ledger, ids)
    return ledger


def _ledger_of(table: Held, steps: Any) -> tuple[Ledger, Ids]:
    whole = pa.Table.from_batches([marked.batch for marked in table.batches])
    problems, done = dict[int, str](), 0
    for batch, own in table.batches:
        problems |= {done + place: problem for place, problem in own.items()}
        done += batch.num_rows
    ledger = steps.model.ledger(whole, read_rows(steps.model.design, whole, problems))
    return ledger, row_ids(whole, steps.id_column)
