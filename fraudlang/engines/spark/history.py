"""Compute the history of entities as the local engine does, however the table is partitioned.

Only ledgers move: first by time, where rows that look alike meet and get their keys, then by
entity, where the windows are taken, and last back to the piece that each row came from.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyspark import RDD

from fraudlang.arrays import Floats, Hashes, Integers
from fraudlang.engines.spark.cluster import Cluster
from fraudlang.engines.spark.pieces import Piece
from fraudlang.models.tables.design import Design
from fraudlang.models.tables.hashing import hash_numbers
from fraudlang.models.tables.ids import Ids, row_ids
from fraudlang.models.tables.ledger import Ledger
from fraudlang.models.tables.values import read_rows
from fraudlang.models.transactions.history import history_values, ledger_of

WithHistory = tuple[Piece, Floats | None]


class Entries(NamedTuple):
    rows: Integers  # their numbers in the table
    ledger: Ledger

    def take(self, places: Integers) -> Entries:
        return Entries(self.rows[places], self.ledger.take(places))


def read_ledgers(
    cluster: Cluster,
    design: Design,
    pieces: Sequence[Piece],
    id_column: str | None = None,
    remember: Callable[[Ledger, Ids], None] | None = None,
) -> RDD[Entries]:
    """Build the ledger of every row that has a time, and pass each part to `remember`."""
    count = len(pieces)

    def by_time(piece: Piece) -> Iterator[tuple[int, tuple[Entries, Ids]]]:
        parts = []
        for before, (batch, problems) in piece.numbered_batches():
            ledger = ledger_of(design, batch, read_rows(design, batch, problems))
            entries = Entries(before + np.arange(len(batch)), ledger)
            parts.append((entries, row_ids(batch, id_column, before)))
        if parts:
            entries, ids = _in_order(parts)
            times = entries.ledger.times
            for bucket, places in _buckets(hash_numbers(times), ~np.isnan(times), count):
                yield bucket, (entries.take(places), ids.take(places))

    def keyed(arrived: Iterable[tuple[int, tuple[Entries, Ids]]]) -> Iterator[Entries]:
        if parts := [part for _, part in arrived]:
            (rows, ledger), ids = _in_order(parts)
            ledger = Ledger.keyed(*ledger[1:])
            if remember:
                remember(ledger, ids)
            yield Entries(rows, ledger)

    moved = cluster.spread(pieces).flatMap(by_time).partitionBy(count)
    return cluster.keep(moved.mapPartitions(keyed))


def time_span(cluster: Cluster, ledgers: RDD[Entries]) -> tuple[float, float] | None:
    ends = ledgers.flatMap(lambda each: (each.ledger.times.min(), each.ledger.times.max()))
    found = cluster.collect("Reading the history", ends)
    return (float(min(found)), float(max(found))) if found else None


def with_history(
    design: Design,
    pieces: Sequence[Piece],
    scored: RDD[Entries],
    earlier: Sequence[RDD[Ledger]] = (),
) -> RDD[WithHistory]:
    """Pair each piece with its rows' history features.

    Where ledgers disagree on a verdict, the table's own holds, and then the first `earlier`.
    """
    count = len(pieces)
    starts = np.array([piece.rows_before for piece in pieces])
    windowed = [feature for feature in design.features if feature.days]

    def by_entity(rank: int, entries: Entries) -> Iterator[tuple[int, tuple[int, int, Entries]]]:
        for column, keys in enumerate(entries.ledger.entities.T):
            alone = entries._replace(ledger=entries.ledger._replace(entities=keys[:, None]))
            for bucket, places in _buckets(keys, keys != 0, count):
                yield column * count + bucket, (rank, column, alone.take(places))

    def windows(arrived: Iterable[tuple[int, tuple[int, int, Entries]]]) -> Iterator[Any]:
        parts = sorted((part for _, part in arrived), key=lambda part: part[0])
        if not parts or parts[0][0] > 0:
            return
        name = design.roles.entities[parts[0][1]]
        places = [place for place, feature in enumerate(windowed) if feature.columns == (name,)]
        of_entity = replace(
            design,
            roles=replace(design.roles, entities=(name,)),
            features=tuple(windowed[place] for place in places),
        )
        rows, ledger = _joined([entries for rank, _, entries in parts if rank == 0])
        others = [entries.ledger for rank, _, entries in parts if rank > 0]
        values = history_values(of_entity, ledger, Ledger.stacked(others) if others else None)
        homes = np.searchsorted(starts, rows, "right") - 1
        for number, some in _buckets(homes, homes >= 0, count):
            yield number, (rows[some], places, values[some])

    def assembled(number: int, arrived: Iterable[Any]) -> list[WithHistory]:
        piece = pieces[number]
        history = np.full((len(piece.rows), len(windowed)), np.nan, np.float32)
        for _, (rows, places, values) in arrived:
            history[np.ix_(rows - piece.rows_before, places)] = values
        return [(piece, history)]

    sources = [scored, *(ledgers.map(_unnumbered) for ledgers in earlier)]
    moved = scored.context.union(
        [source.flatMap(partial(by_entity, rank)) for rank, source in enumerate(sources)]
    )
    taken = moved.partitionBy(count * len(design.roles.entities)).mapPartitions(windows)
    return taken.partitionBy(count).mapPartitionsWithIndex(assembled)


def without_history(cluster: Cluster, pieces: Sequence[Piece]) -> RDD[WithHistory]:
    return cluster.spread([(piece, None) for piece in pieces])


def in_row_order(parts: Sequence[Entries]) -> Entries:
    whole = _joined(parts)
    return whole.take(np.argsort(whole.rows))


def _unnumbered(ledger: Ledger) -> Entries:
    return Entries(np.zeros(len(ledger.keys), np.int8), ledger)


def _joined(parts: Sequence[Entries]) -> Entries:
    rows, ledgers = zip(*parts, strict=True)
    return Entries(np.concatenate(rows), Ledger.stacked(ledgers))


def _in_order(parts: Sequence[tuple[Entries, Ids]]) -> tuple[Entries, Ids]:
    entries, ids = zip(*sorted(parts, key=lambda part: part[0].rows[0]), strict=True)
    texts, has_own_id = zip(*ids, strict=True)
    return _joined(entries), Ids(pa.concat_arrays(texts), np.concatenate(has_own_id))


def _buckets(keys: Hashes | Integers, wanted: Any, count: int) -> Iterator[tuple[int, Integers]]:
    """Group the positions of the wanted rows by the remainder of their keys, in order."""
    places = np.flatnonzero(wanted)
    places = places[np.argsort(keys[places] % count, kind="stable")]
    found, firsts = np.unique(keys[places] % count, return_index=True)
    return zip(found.tolist(), np.split(places, firsts[1:]), strict=False)
