"""Score a file of transactions: as a stream, or whole where rows need each other's history."""

from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from fraudlang.arrays import Floats
from fraudlang.batches import on_all_cores
from fraudlang.engines import wants_spark
from fraudlang.errors import FraudlangError
from fraudlang.io.reading.records import Marked
from fraudlang.io.reading.tables import open_table
from fraudlang.models.tables.ids import row_ids
from fraudlang.models.tables.ledger import Ledger
from fraudlang.models.tables.values import find_columns, read_rows
from fraudlang.models.tables.windows import DAY
from fraudlang.models.transactions.gaps import warn_of_gaps
from fraudlang.models.transactions.model import TransactionModel
from fraudlang.progress import advance
from fraudlang.steps.delivery import Delivery, open_delivery
from fraudlang.steps.requests import Input, Storing
from fraudlang.steps.row_scoring import choose_id, score_stretch, stretches
from fraudlang.steps.summary import Summary


def score(
    file: str | Path,
    model: str | Path | TransactionModel,
    output: str | Path | None = None,
    *,
    source: str | None = None,
    id: str | None = None,
    history: str | Path | Sequence[str | Path] = (),
    store: bool = True,
    as_json: bool = False,
    encoding: str | None = None,
    sheet: str | None = None,
    engine: str = "local",
    master: str | None = None,
) -> Summary:
    """Score and store every row of `file`, and write the scores to `output` ("-" is stdout).

    The arguments are the options of `fraudlang transactions score`.
    """
    scorer = model if isinstance(model, TransactionModel) else TransactionModel.load(model)
    earlier = list(map(str, [history] if isinstance(history, str | Path) else history))
    if earlier and not scorer.past:
        raise FraudlangError("--history is for a model that was trained with --entity.")
    given, storing = Input(file, id, encoding, sheet), Storing(source) if store else None
    if wants_spark(engine, master):
        from fraudlang.engines.spark.row_scoring import score as score_on_spark

        return score_on_spark(given, scorer, output, earlier, storing, as_json, master)
    with given.open() as table:
        find_columns(scorer.design, table.columns)
        id_column = choose_id(scorer, table.columns, id)
        with open_delivery(file, scorer, output, storing, as_json) as to:
            work = partial(score_stretch, scorer, id_column, to)
            batches, values = table.marked_batches(), None
            if scorer.past:
                ledgers = [_read_history(name, scorer, to, encoding) for name in earlier]
                held = table.all_marked_batches()
                batches, values = iter(held), _history(held, id_column, scorer, to, ledgers)
            with closing(on_all_cores(work, stretches(batches, values))) as results:
                for rows in results:
                    to.write(rows)
                    share = (
                        table.fraction_read() if values is None else to.summary.rows / len(values)
                    )
                    advance("Scoring", share, f"{to.summary.rows:,} rows")
    return to.summary


def _remember(
    held: Sequence[Marked],
    id_column: str | None,
    model: TransactionModel,
    to: Delivery,
    file: str | None = None,
) -> Ledger:
    """A whole file's ledger, which is also stored: under the run's source, or that of `file`."""
    whole = pa.Table.from_batches([marked.batch for marked in held])
    problems = {
        stretch.rows_before + place: problem
        for stretch in stretches(iter(held), None)
        for place, problem in stretch.marked.problems.items()
    }
    ledger = model.ledger(whole, read_rows(model.design, whole, problems))
    to.remember(model.fit_version, ledger, row_ids(whole, id_column), file)
    return ledger


def _read_history(
    file: str, model: TransactionModel, to: Delivery, encoding: str | None
) -> Ledger | None:
    with open_table(file, encoding=encoding) as table:
        held = table.all_marked_batches()
        id_column = choose_id(model, table.columns, None)
    return _remember(held, id_column, model, to, file) if held else None


def _history(
    held: Sequence[Marked],
    id_column: str | None,
    model: TransactionModel,
    to: Delivery,
    given: Sequence[Ledger | None],
) -> Floats | None:
    if not held:
        return None
    advance("Reading the history")
    ledger = _remember(held, id_column, model, to)
    if np.isnan(ledger.times).all():
        return model.history(ledger)
    first, last = float(np.nanmin(ledger.times)), float(np.nanmax(ledger.times))
    start = first - model.design.horizon * DAY
    stored = to.recall(model.fit_version, ledger.entities.shape[1], start, last)
    earlier = [part for part in (*given[::-1], stored, model.past) if part is not None]
    before = earlier[0].joined(*earlier[1:])
    warn_of_gaps(ledger.joined(before), first, last, model.design.roles.label_delay)
    return model.history(ledger, before)
