"""Choose the rows of a batch that are packed, given what its source holds already.

Packs have no index of ids, which would cost what packing saves. So a run keeps the hashes of the
packed ids that its own might meet, and the loads of one source take turns to look and to write.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import Connection

from fraudlang.arrays import Booleans, Floats, Hashes, Integers
from fraudlang.models.tables.hashing import hash_rows
from fraudlang.store.copying import copy_into, fetch_arrays, integer_array
from fraudlang.store.row_packs import ScoredRows, pack_columns
from fraudlang.store.row_unpacking import unpack_rows
from fraudlang.store.runs import Run

LEAST_PACKED = 500  # rows of a batch
_MOST_REMEMBERED = 2**24  # hashes. Beyond these, finding an id would read too many packs
_TURN = "select pg_advisory_xact_lock{}(hashtext('fraudlang packs'), %s)"
_NEAR = """
    select coalesce(array_agg(pack_id), '{}'), coalesce(sum(row_count), 0) from score_packs
    where source_id = %s and last_id >= %s and first_id <= %s
"""
_PACKS = "from score_packs where pack_id = any(%s::bigint[]) order by pack_id"
_UNPACKED = "select record_id, content_of(key) from scores where source_id = %s and not is_text"


class PackIndex:
    """The packed rows of one source that a run has met so far, by their marks.

    It may hold rows that have left their packs since.
    """

    def __init__(self) -> None:
        self._clear()

    def _clear(self) -> None:
        self._read: set[int] = set()
        self._marks, self._packs = np.empty(0, np.uint64), np.empty(0, np.int64)

    def packs_with(
        self, connection: Connection, near: list[int], marks: Hashes, has_own_id: bool
    ) -> list[int]:
        """List those of the packs `near` that may hold a row with one of the sorted `marks`."""
        if len(self._read) > 2 * len(near):  # ids that rise leave most packs behind
            self._clear()
        if new := sorted(set(near) - self._read):
            packs = _load(connection, new, has_own_id)
            order = np.argsort(packs.marks)
            places = self._marks.searchsorted(packs.marks[order])
            self._marks = np.insert(self._marks, places, packs.marks[order])
            self._packs = np.insert(self._packs, places, packs.ids[packs.of_row[order]])
            self._read.update(new)
        starts = self._marks.searchsorted(marks)
        counts = self._marks.searchsorted(marks, "right") - starts
        places = np.repeat(starts - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())
        return np.unique(self._packs[places]).tolist()


type PackIndexes = dict[bool, PackIndex]  # of one run, by whether its rows have their own ids


class _Packs(NamedTuple):
    ids: Integers
    models: Integers
    last_runs: Integers
    have_own_ids: Integers
    of_row: Integers  # the place of each row's pack
    marks: Hashes
    contents: Hashes
    scores: Floats


def make_way(connection: Connection, run: Run, ids: pa.Array, contents: Hashes | None) -> None:
    """Unpack what a batch that is not packed would replace. `contents` go with row numbers."""
    query = f"{_TURN.format('_shared')}; select 1 from score_packs where source_id = %s limit 1"
    if not connection.exec_driver_sql(query, (run.source_id,) * 2).all():
        return
    versions = None if contents is None else contents.view(np.int64).tolist()
    unpack_rows(connection, run.source_id, ids.to_pylist(), versions)


def pack_rows(
    connection: Connection,
    run: Run,
    index: PackIndex,
    rows: ScoredRows,
    plain: Booleans,
    has_own_id: bool,
    bias: float,
) -> Booleans:
    """Pack those `plain` rows that can be, make way for the rest, and tell which are packed."""
    order = pc.sort_indices(rows.ids).to_numpy().astype(np.int64)
    bounds = rows.ids[order[0]].as_py(), rows.ids[order[-1]].as_py()
    marks = _marks(rows.id_hashes, rows.contents, has_own_id)
    by_mark = np.argsort(marks)
    ranked, packed = marks[by_mark], plain.copy()
    twice = np.flatnonzero(ranked[1:] == ranked[:-1])
    packed[by_mark[twice]] = packed[by_mark[twice + 1]] = False
    expected = order[packed[order]]
    columns = pack_columns(run, rows, expected, has_own_id, bias)  # before others have to wait

    connection.exec_driver_sql(_TURN.format(""), (run.source_id,))
    near, held = connection.exec_driver_sql(_NEAR, (run.source_id, *bounds)).one()
    if held > _MOST_REMEMBERED:
        make_way(connection, run, rows.ids, None if has_own_id else rows.contents)
        return np.zeros_like(plain)
    packed &= ~_have_rows(connection, run, rows, bounds, has_own_id)
    is_new = packed
    if met := index.packs_with(connection, near, ranked, has_own_id):
        packs = _load(connection, met, has_own_id)
        twins = by_mark[ranked.searchsorted(packs.marks).clip(max=len(marks) - 1)]
        twins[marks[twins] != packs.marks] = -1
        packed, is_new = _score_again(connection, run, rows, packed, packs, twins, has_own_id)
    if is_new.sum() < len(expected):
        columns = pack_columns(run, rows, order[is_new[order]], has_own_id, bias)
    copy_into(connection, "score_packs", columns)
    return packed


def _have_rows(
    connection: Connection, run: Run, rows: ScoredRows, bounds: tuple[str, str], has_own_id: bool
) -> Booleans:
    """Tell which of the records are in `scores` already."""
    most = len(rows.ids) // 10 + 1
    query = f"{_UNPACKED} and record_id between %s and %s limit %s"
    found = connection.exec_driver_sql(query, (run.source_id, *bounds, most)).all()
    if len(found) == most:  # so it is quicker to look each one up
        query = f"{_UNPACKED} and record_id = any(%s::text[])"
        values = run.source_id, rows.ids.to_pylist()
        found = connection.exec_driver_sql(query, values).all()
    if has_own_id:
        stored = pa.array([id for id, _ in found], pa.string())
        return pc.is_in(rows.ids, stored).to_numpy(zero_copy_only=False)
    return np.isin(rows.contents.view(np.int64), np.array([own for _, own in found], np.int64))


def _score_again(
    connection: Connection,
    run: Run,
    rows: ScoredRows,
    plain: Booleans,
    packs: _Packs,
    twins: Integers,
    has_own_id: bool,
) -> tuple[Booleans, Booleans]:
    """Bring packs up to date whose rows come again, and unpack the rows for which that cannot be.

    `twins` gives each packed row's place in the batch, or -1. Return which of the batch's rows are
    packed, and which of those are not yet stored under this model.
    """
    of_row, is_met, packed = packs.of_row, twins >= 0, plain.copy()
    # Its rows share a pack's run, so that can only change for all of them at once.
    comes_whole = np.bincount(of_row, ~is_met, len(packs.ids)) == 0
    is_same_model = packs.models == run.model_id
    stays = comes_whole & (packs.have_own_ids == has_own_id)
    stays &= is_same_model | (packs.last_runs < run.id)
    is_unchanged = packs.contents == rows.contents[twins]
    is_unchanged &= ~is_same_model[of_row] | (packs.scores == rows.scores[twins])
    packed[twins[is_met & ~(stays[of_row] & is_unchanged)]] = False

    if len(leaving := np.flatnonzero(is_met & ~packed[twins])):
        ids = rows.ids.take(np.unique(twins[leaving])).to_pylist()
        contents = None if has_own_id else packs.contents[leaving].view(np.int64).tolist()
        holders = packs.ids[np.unique(of_row[leaving])].tolist()
        unpack_rows(connection, run.source_id, ids, contents, holders)
    connection.exec_driver_sql(
        "update score_packs set is_latest = model_id = %(model)s, last_run = "
        "case when model_id = %(model)s then greatest(last_run, %(run)s) else last_run end "
        "where pack_id = any(%(packs)s::bigint[])",
        {"model": run.model_id, "run": run.id, "packs": integer_array(packs.ids[stays])},
    )
    is_new = packed.copy()
    is_new[twins[is_met & is_same_model[of_row]]] = False
    return packed, is_new


def _marks(id_hashes: Hashes, contents: Hashes, has_own_id: bool) -> Hashes:
    """Hash what names a record: its own id, or else its row number and its cells."""
    return id_hashes if has_own_id else hash_rows([id_hashes, contents], len(contents))


def _load(connection: Connection, pack_ids: list[int], has_own_id: bool) -> _Packs:
    wanted = (integer_array(pack_ids),)
    query = f"select pack_id, model_id, last_run, has_own_id::integer, row_count {_PACKS}"
    found = list(map(tuple, connection.exec_driver_sql(query, wanted)))
    ids, models, last_runs, have_own_ids, sizes = np.array(found, np.int64).reshape(-1, 5).T
    id_hashes, contents, scores = (
        fetch_arrays(connection, f"select {name} {_PACKS}", wanted, kind)
        for name, kind in (("id_hashes", "u8"), ("contents", "u8"), ("scores", "f8"))
    )
    of_row = np.repeat(np.arange(len(sizes)), sizes)
    marks = _marks(id_hashes, contents, has_own_id)
    return _Packs(ids, models, last_runs, have_own_ids, of_row, marks, contents, scores)
