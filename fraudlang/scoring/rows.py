"""The steps that score a batch of table rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pyarrow as pa
from sqlalchemy import Connection

from fraudlang.arrays import Floats, Hashes
from fraudlang.decisions.risk import Decisions, Knowledge, decide, with_decisions
from fraudlang.decisions.rules import Facts
from fraudlang.decisions.ties import Probe
from fraudlang.errors import FraudlangError
from fraudlang.io.reading.columns import find_column, match_column
from fraudlang.io.reading.formats import ColumnFormat, account_names, texts_of
from fraudlang.io.reading.input import Input
from fraudlang.io.reading.records import Marked
from fraudlang.linking.contacts import cell_contacts, contact_columns
from fraudlang.linking.marks import Marks
from fraudlang.models.accounts import Past
from fraudlang.models.tables.hashing import hash_cells, hash_rows, hash_texts
from fraudlang.models.tables.ids import Ids, row_ids
from fraudlang.models.tables.model import TableModel
from fraudlang.models.tables.scores import COLUMNS
from fraudlang.models.tables.values import Rows, find_columns, read_rows
from fraudlang.models.transactions import kept_rows as kept
from fraudlang.models.transactions.history import labels_in
from fraudlang.records import DECISION_COLUMNS, Columns, Scored
from fraudlang.scoring.account_pasts import Trail, account_pasts
from fraudlang.scoring.memory import ties_to_fraud
from fraudlang.store.identity import row_keys
from fraudlang.store.judged import catch_up
from fraudlang.store.row_batches import save_batch
from fraudlang.store.row_packing import PackIndexes
from fraudlang.store.row_scores import save_row_scores, stored_ids
from fraudlang.store.rules import active_rules
from fraudlang.store.runs import Run


class Stretch(NamedTuple):
    marked: Marked
    rows_before: int
    history: Floats | None


class PreparedRows(NamedTuple):
    batch: pa.RecordBatch
    ids: Ids
    rows: Rows
    history: Floats | None
    accounts: pa.Array | None


@dataclass(frozen=True)
class RowSteps:
    columns: ClassVar = COLUMNS | DECISION_COLUMNS

    model: TableModel
    id_column: str | None
    account_column: str | None
    header: tuple[str, ...]
    run: Run | None = None
    _packed: PackIndexes = field(default_factory=dict, init=False, compare=False)

    @classmethod
    def of(cls, model: TableModel, given: Input, table: Any) -> Self:
        """Choose the columns of `table`, and settle their formats."""
        if given.text or given.time:
            raise FraudlangError(
                "--text and --time are for text models. This one knows its columns."
            )
        find_columns(model.design, table.columns)
        account = model.design.roles.account and match_column(
            table.columns, model.design.roles.account
        )
        if given.account:
            account = find_column(table.columns, "account", given.account)
        id_column = model.id_column(table.columns, given.id)
        settled = model.with_formats(table.settle(model.formats))
        return cls(settled, id_column, account, tuple(table.columns))

    @classmethod
    def reading_as(
        cls,
        model: TableModel,
        columns: Columns,
        header: Sequence[str],
        formats: Sequence[ColumnFormat],
    ) -> Self:
        return cls(model.with_formats(formats), columns.id, columns.account, tuple(header))

    def reading(self) -> dict[str, Any]:
        return {"header": self.header}

    def batches(self, table: Any, rows_before: int, history: Floats | None) -> Iterator[Stretch]:
        # Once a block this large has been freed, glibc keeps memory for the next batch, rather than
        # handing it back and faulting it in again, which took a quarter of the time.
        np.empty(30 * 2**20, np.uint8)
        done = 0
        for marked in table.marked_batches():
            end = done + marked.batch.num_rows
            yield Stretch(
                marked, rows_before + done, None if history is None else history[done:end]
            )
            done = end

    def prepare(self, batch: Stretch) -> PreparedRows:
        cells, problems = batch.marked
        ids = row_ids(cells, self.id_column, batch.rows_before)
        accounts = account_names(cells[self.account_column]) if self.account_column else None
        return PreparedRows(
            cells, ids, read_rows(self.model.design, cells, problems), batch.history, accounts
        )

    def predict(self, prepared: PreparedRows) -> Scored:
        scores = self.model.predict(prepared.rows, prepared.ids.texts, prepared.history)
        return Scored(scores.table(prepared.ids.texts), scores)

    def trail(self, prepared: PreparedRows, scored: Scored) -> Trail:
        ids, scores = stored_ids(prepared.ids), scored.evidence.scores
        moments = self._moments(prepared)
        return Trail(
            prepared.accounts, ids, scores * np.nan if moments is None else moments, scores
        )

    def pasts(self, trails: Sequence[Trail]) -> list[Past]:
        assert self.run
        return account_pasts(self.run, False, trails)

    def record(self, prepared: PreparedRows, scored: Scored, past: Past | None) -> Scored:
        batch, run = prepared.batch, self.run
        if not (run and batch.num_rows):
            return Scored(self._decided(scored, Knowledge())[0].output)
        # A row is the same row once it has its label.
        contents, contacts = hash_cells(batch, [self.model.design.roles.label]), _contacts(batch)
        with run.loading() as connection:
            known = self._recall(connection, prepared, row_keys(run, contents), contacts, past)
            decided, decisions = self._decided(scored, known)
            about = prepared.accounts, self._moments(prepared), contacts, self._packed
            if self.model.kind == "transactions":
                save_batch(connection, run, *self._kept(prepared, contents, decided))
            # Last, since other loads of the source wait from here until the commit.
            save_row_scores(
                connection, run, batch, prepared.ids, contents, decided, decisions, *about
            )
        return Scored(decided.output)

    def _moments(self, prepared: PreparedRows) -> Floats | None:
        return prepared.rows.numbers.get(self.model.design.roles.time or "")

    def _recall(
        self,
        connection: Connection,
        prepared: PreparedRows,
        keys: np.ndarray,
        contacts: Mapping[int, list[str]],
        past: Past | None,
    ) -> Knowledge:
        batch, known = prepared.batch, Knowledge(past)
        if contacts:
            catch_up(connection)
            moments, unknown = self._moments(prepared), [None] * len(batch)
            times = unknown if moments is None else pa.array(moments, from_pandas=True).to_pylist()
            accounts = unknown if prepared.accounts is None else prepared.accounts.to_pylist()
            probes = {
                row: Probe(Marks(own), keys[row].tobytes(), accounts[row], times[row])
                for row, own in contacts.items()
                if not (past and past.standing[row] < 0)
            }
            known.findings = ties_to_fraud(connection, probes)

        def cells(name: str) -> pa.Array | None:
            return (
                texts_of(batch[spelt])
                if (spelt := match_column(batch.column_names, name))
                else None
            )

        if rules := active_rules(connection):
            known.hits = rules.match(
                Facts(len(batch), None, contacts, prepared.accounts, {}, cells)
            )
        return known

    def _decided(self, scored: Scored, known: Knowledge) -> tuple[Scored, Decisions]:
        usual = scored.output["reasons"]
        decisions = decide(
            self.model, scored.evidence.scores, known, lambda row: usual[row].as_py()
        )
        return replace(scored, output=with_decisions(scored.output, decisions, usual)), decisions

    def _kept(
        self, prepared: PreparedRows, contents: Hashes, scored: Scored
    ) -> tuple[int, pa.RecordBatch]:
        """Give a digest, which is the same if the batch comes again, and its cells to keep."""
        batch, ids, rows, _, accounts = prepared
        try:
            labels = labels_in(self.model.design, batch)
        except FraudlangError:  # scoring does not need them
            labels = np.full(rows.count, -1, np.int8)
        facts = {
            kept.ID: ids.texts,
            kept.OWN_ID: ids.own,
            kept.LABEL: labels,
            kept.CONTENT: contents,
            kept.SCORE: scored.evidence.scores.astype(np.float32),
            kept.FLAGGED: scored.output["flagged"].fill_null(False),
        }
        facts |= {} if accounts is None else {kept.ACCOUNT: accounts}
        cells = kept.kept_rows(self.model.design, rows, facts)
        marks = hash_texts(pa.array([*cells.column_names, ids.texts[0].as_py()]))
        digest = np.append(marks, hash_rows([contents, labels.astype(np.uint64)], rows.count)).sum()
        readable = cells.filter(scored.evidence.scored) if rows.problems else cells
        return int(digest.view(np.int64)), readable


def _contacts(batch: pa.RecordBatch) -> dict[int, list[str]]:
    """Read, by row, the columns of phone numbers, devices and the like."""
    found: dict[int, list[str]] = {}
    for name, kind in contact_columns(batch.column_names).items():
        typed = texts_of(batch[name]).dictionary_encode()
        plain = [cell_contacts(kind, cell) for cell in typed.dictionary.to_pylist()]
        for row, code in enumerate(typed.indices.to_pylist()):
            if plain[code]:
                found[row] = found.get(row, []) + plain[code]
    return found
