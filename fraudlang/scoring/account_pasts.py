"""Work out the past of every record's account, from the store and from the rest of its table.

It takes the scores of the whole table, so that no risk depends on batches or on the rows' order.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from fraudlang.arrays import Floats, Integers
from fraudlang.models.accounts import Entries, Past, bounded_log_odds, in_order, past_of
from fraudlang.models.tables.hashing import hash_numbers, hash_rows, hash_texts
from fraudlang.store.accounts import account_facts
from fraudlang.store.judged import catch_up
from fraudlang.store.runs import Run


class Trail(NamedTuple):
    """What one batch adds to the pasts of its accounts."""

    accounts: pa.Array  # null where a record has none
    ids: pa.Array
    moments: Floats
    scores: Floats
    hashes: Sequence[bytes | None] = ()  # of events' texts
    unstored: Sequence[str] = ()  # those texts, where the store does not hold them yet


def account_pasts(run: Run, is_text: bool, trails: Sequence[Trail]) -> list[Past]:
    """Give each batch the pasts of its records."""
    if not trails:
        return []
    named, ids = (pa.concat_arrays([trail[place] for trail in trails]) for place in (0, 1))
    moments = np.concatenate([trail.moments for trail in trails])
    scores = np.concatenate([trail.scores for trail in trails])
    named = named.dictionary_encode()
    accounts, times = named.indices.fill_null(-1).to_numpy(), in_order(moments)
    with run.loading() as connection:
        catch_up(connection)
        period = float(times.min()), float(times.max())
        facts = account_facts(connection, named.dictionary.to_pylist(), is_text, *period)
    marks = _identities(accounts, ids, moments)
    order = np.argsort(marks)

    def own_times(owners: Integers, stored_ids: Any, when: Floats) -> Floats:
        """Give each stored record its time in this table, or NaN if the table lacks it."""
        wanted = _identities(owners, pa.array(stored_ids.tolist(), pa.string()), when)
        places = order[np.searchsorted(marks, wanted, sorter=order).clip(max=len(marks) - 1)]
        return np.where(marks[places] == wanted, times[places], np.nan)

    owners, stored_ids, when, same_kind, earlier, against, runs = _columns(facts.scores, 7)
    when, same_kind = when.astype(float), same_kind.astype(bool)
    since = np.where(np.isnan(when), runs.astype(float) - 1e15, _just_before(when))
    kept = same_kind & np.isnan(own_times(owners, stored_ids, when))
    is_scored = ~np.isnan(scores)
    scored = Entries(
        np.append(owners[kept], accounts[is_scored]),
        np.append(since[kept], times[is_scored]),
        bounded_log_odds(np.append(earlier[kept].astype(float), scores[is_scored])),
    )
    other_kind = Entries(owners, since, against.astype(bool).astype(float))

    owners, stored_ids, when, known_at, fraud = _columns(facts.labels, 5)
    when = when.astype(float)
    since = np.fmax(own_times(owners, stored_ids, when), _just_before(when, known_at))
    labels = Entries(owners, since, fraud.astype(float))

    owners, when = _columns(facts.ties, 2)
    ties = Entries(owners, _just_before(when), np.ones(len(owners)))
    owners, banned, known_at = _columns(facts.standings, 3)
    standings = Entries(owners, _just_before(known_at), 2 * banned.astype(float) - 1)

    past = past_of(accounts, times, scored, labels, other_kind, ties, standings)
    ends = np.cumsum([len(trail.scores) for trail in trails])
    return [past.take(slice(end - len(t.scores), end)) for t, end in zip(trails, ends, strict=True)]


def _columns(rows: Iterable[Any], count: int) -> list[np.ndarray]:
    owners, *others = [np.array(own, object) for own in zip(*rows, strict=True)] or np.empty(
        (count, 0)
    )
    return [owners.astype(np.int64), *others]


def _just_before(*moments: np.ndarray) -> Floats:
    """What the store holds counts for a record of the same moment, and with no time for all."""
    latest = np.fmax.reduce([own.astype(float) for own in moments])
    return np.where(np.isnan(latest), -np.inf, np.nextafter(latest, -np.inf))


def _identities(accounts: Integers, ids: pa.Array, moments: Floats) -> np.ndarray:
    columns = [accounts.astype(np.uint64), hash_texts(ids), hash_numbers(moments)]
    return hash_rows(columns, len(accounts))
