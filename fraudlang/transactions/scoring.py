"""Score a file of transactions: as a stream, or whole where rows need each other's history."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from fraudlang.arrays import Floats
from fraudlang.batches import on_all_cores
from fraudlang.engines import wants_spark
from fraudlang.errors import FraudlangError
from fraudlang.progress import advance, log
from fraudlang.reading.columns import find_column, match_column
from fraudlang.reading.records import Marked
from fraudlang.reading.tables import open_table
from fraudlang.store.delivery import Delivery, Summary, open_delivery
from fraudlang.tables.ids import row_ids
from fraudlang.tables.ledger import Ledger
from fraudlang.tables.values import find_columns, read_rows
from fraudlang.tables.windows import DAY
from fraudlang.transactions.choices import usual_id
from fraudlang.transactions.model import TransactionModel

_QUIET_DAYS = 3  # a longer silence is more likely a missing file than a weekend


class Stretch(NamedTuple):
    marked: Marked
    rows_before: int
    history: Floats | None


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
    if wants_spark(engine, master):
        from fraudlang.spark.row_scoring import score as score_on_spark

        reading = {"source": source, "id": id, "encoding": encoding, "sheet": sheet}
        return score_on_spark(
            file, scorer, output, earlier, master=master, store=store, as_json=as_json, **reading
        )
    with open_table(file, encoding=encoding, sheet=sheet) as table:
        find_columns(scorer.design, table.columns)
        id_column = choose_id(scorer, table.columns, id)
        with open_delivery(file, scorer, output, source=source, store=store, as_json=as_json) as to:
            work = partial(score_stretch, scorer, id_column, to)
            batches, values = table.marked_batches(), None
            if scorer.past:
                given = [_read_history(name, scorer, to, encoding) for name in earlier]
                held = list(batches)
                batches, values = iter(held), _history(held, id_column, scorer, to, given)
            with closing(on_all_cores(work, stretches(batches, values))) as results:
                for rows in results:
                    to.write(rows)
                    share = (
                        table.fraction_read() if values is None else to.summary.rows / len(values)
                    )
                    advance("Scoring", share, f"{to.summary.rows:,} rows")
    return to.summary


def score_stretch(
    model: TransactionModel, id_column: str | None, to: Delivery, stretch: Stretch
) -> pa.RecordBatch:
    batch, problems = stretch.marked
    scores = model.score_rows(read_rows(model.design, batch, problems), stretch.history)
    return to.keep(batch, row_ids(batch, id_column, stretch.rows_before), scores)


def choose_id(model: TransactionModel, columns: Sequence[str], asked: str | None) -> str | None:
    if asked:
        return find_column(columns, "id", asked)
    remembered = model.design.roles.id
    return (remembered and match_column(columns, remembered)) or usual_id(columns)


def stretches(
    batches: Iterator[Marked], history: Floats | None, rows_before: int = 0
) -> Iterator[Stretch]:
    # Once a block this large has been freed, glibc keeps memory for the next batch, rather than
    # handing it back and faulting it in again, which took a quarter of the time.
    np.empty(30 * 2**20, np.uint8)
    done = 0
    for marked in batches:
        end = done + marked.batch.num_rows
        yield Stretch(marked, rows_before + done, None if history is None else history[done:end])
        done = end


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
        held = list(table.marked_batches())
        return (
            _remember(held, choose_id(model, table.columns, None), model, to, file)
            if held
            else None
        )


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


def gap_witnesses(known: Ledger, first: float, last: float, delay: float) -> Ledger:
    """The few rows that `warn_of_gaps` goes by: the latest of each kind that it tells apart."""
    kinds = (known.times < first) + 2 * (known.times < last - delay * DAY) + 4 * (known.labels >= 0)
    latest_first = np.argsort(-known.times)
    return known.take(latest_first[np.unique(kinds[latest_first], return_index=True)[1]])


def warn_of_gaps(known: Ledger, first: float, last: float, delay: float) -> None:
    if (before := known.times[known.times < first]).size == 0:
        log.warning("Nothing is known from before this file, so its first rows have no history.")
    elif (quiet := (first - before.max()) / DAY) > _QUIET_DAYS:
        log.warning(
            f"No rows are known for the {quiet:.0f} days before this file. If there were any, "
            "give them with --history FILE."
        )
    due = known.times < last - delay * DAY
    newest = known.times[due & (known.labels >= 0)].max(initial=-np.inf)
    if due.any() and known.times[due].max() - newest > _QUIET_DAYS * DAY:
        log.warning(
            f"Rows older than the label delay of {delay:g} days have no verdicts, so recent "
            "frauds go unseen. Give them, with their labels, as --history FILE."
        )
