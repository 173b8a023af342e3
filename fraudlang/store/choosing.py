"""Choose the records to forget, as a temporary table `chosen` of every stored copy of them.

A copy is a version of an event, a table row's score, a row of history or a row of a packed batch.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import Connection

from fraudlang.arrays import Hashes
from fraudlang.linking.contacts import find_contacts
from fraudlang.models.tables.design import Roles
from fraudlang.models.tables.ledger import Ledger
from fraudlang.models.tables.values import Rows
from fraudlang.models.transactions.kept_rows import ACCOUNT, CONTENT, ID, LABEL, OWN_ID
from fraudlang.store.copying import copy_into, storable
from fraudlang.store.event_mentions import events_of_accounts, mail_addressed
from fraudlang.store.identity import LONGEST_ID, row_keys
from fraudlang.store.packed_contacts import ContactSearch
from fraudlang.store.row_batches import StoredBatch, load_batches
from fraudlang.store.sources import STDIN, all_sources, check_source, choose_source


class Choice(NamedTuple):
    """The values of a field are alternatives, and the fields narrow each other."""

    source: Sequence[str] = ()
    id: Sequence[str] = ()
    account: Sequence[str] = ()
    contact: Sequence[str] = ()  # in their plain form
    older_than: float | None = None  # in seconds

    @property
    def options(self) -> list[str]:
        """Name the options that were given."""
        return [
            name.replace("_", "-")
            for name, given in self._asdict().items()
            if given or isinstance(given, float)
        ]


_IN_SCOPE = "source = any(%(sources)s::text[]) and (%(is_any_id)s or {} = any(%(ids)s::text[]))"
_EVENTS = f"(select * from event_versions where {_IN_SCOPE.format('event_id')}) e"
_ROWS = f"scores join sources using (source_id) where {_IN_SCOPE.format('record_id')}"
_PACKED_ROWS = f"packed_{_ROWS}"
_HISTORY = f"row_history h where {_IN_SCOPE.format('row_id')}"

_UNMARKED = f"""
    select event_key::text, coalesce(cleaned, description) from {_EVENTS} where not is_filed
"""
_WITH_CONTACT = f"""
    select event_key::text from event_versions
    where is_filed and string_to_array(contacts, E'\\n') && %(contacts)s::text[]
    union select key::text from {_ROWS} and contacts && %(contacts)s::text[]
"""
_IDS_WHERE = f"""
    select event_id from event_versions where subject in (
        select subject from (select *, event_key as key from {_EVENTS}) e where {{0}}
    )
    union select record_id from {_ROWS} and not is_text and {{0}}
"""
_OLD_IDS = f"""
    select event_id from {_EVENTS} where coalesce(as_time(moment), stored_at) < %(cutoff)s
    union select record_id from {_ROWS}
        and not is_text and coalesce(as_time(moment), scored_at) < %(cutoff)s
    union select record_id from {_PACKED_ROWS} and coalesce(as_time(moment), scored_at) < %(cutoff)s
    union select row_id from {_HISTORY} and coalesce(
        as_time(moment), (select started_at from runs where run_id = last_run)
    ) < %(cutoff)s
"""
_GATHER = f"""
    create temporary table chosen on commit drop as
    select source, event_id collate "C" as id, 'events' as kept_in, event_key as key, subject,
        has_own_id, false as is_person, account, moment,
        stored_at as arrived_at, last_run as run_id,
        exists (select from file_labels where (subject, source) = (e.subject, e.source))
            as has_file_label,
        null::bigint as digest, null::integer as place, null::bigint as look,
        case when %(is_any_id)s then uuid_hash_extended(lineage_of(e), 0) end as record
    from {_EVENTS};

    insert into chosen
    select source, record_id, 'scores', key, subject, has_own_id,
        model_id in (select model_id from models where settings ->> 'kind' = 'enron'),
        account, moment, scored_at, last_run
    from {_ROWS} and not is_text;

    insert into chosen
    select source, record_id, 'scores', key, subject, has_own_id,
        model_id in (select model_id from models where settings ->> 'kind' = 'enron'),
        null, moment, scored_at, last_run
    from {_PACKED_ROWS};

    insert into chosen (source, id, kept_in, has_own_id, moment, run_id)
    select source, row_id, 'history', has_own_id, moment, last_run from {_HISTORY}
"""
# Number the records. The copies with one id stand in a line, and each is either a version of the
# one before it or, as in the view `waiting`, another record under a row number or a recycled id.
_GROUP = """
    update chosen h set key = s.key, subject = s.subject from chosen s
    where (h.kept_in, s.kept_in) = ('history', 'scores')
        and (h.source, h.id, h.run_id, h.moment) = (s.source, s.id, s.run_id, s.moment);
    alter table chosen rename to gathered;

    create temporary table chosen on commit drop as
    with copies as (
        select source, id, kept_in, key, subject, has_own_id, moment, run_id, has_file_label,
            digest, place, look, is_named, is_person, kept_in = 'events' as is_text,
            coalesce(account, case when key is not null then max(account) over alike end) account,
            case when key is null then moment when kept_in <> 'events' then max(moment) over alike
                end as row_moment,
            case when key is not null then max(run_id) over alike end as subject_run,
            coalesce(
                case when key is not null then min(arrived_at) over (partition by source, id, key)
                end,
                (select started_at from runs where run_id = gathered.run_id)
            ) as arrived_at
        from gathered join sources using (source)
        window alike as (partition by source, id, subject)
    ), marked as (
        select *, row_number() over line as number, case
            when lag(run_id) over line is null then false
            when subject = lag(subject) over line or has_own_id and (is_named or is_person)
                then true
            when account <> lag(account) over line then false
            when is_text then has_own_id and same_wording(key, lag(key) over line)
            -- Rows that were never scored have no key, and stand first.
            when lag(key) over line is null then row_moment = lag(row_moment) over line
                or has_own_id and coalesce(row_moment, lag(row_moment) over line) is null
            else has_own_id and row_moment = lag(row_moment) over line
        end as continues
        from copies window line as (
            partition by source, id, is_text, has_own_id
            order by row_moment, subject_run nulls first, subject, run_id
        )
    )
    select *, count(*) filter (where continues is not true)
        over (order by source, id, is_text, has_own_id, number) as record
    from marked;
    analyze chosen (record, run_id)
"""
# Sources that are named after files may be exports of one system, and hold the same record.
_KEEP_WHERE = """
    with matching as (
        select distinct on (record, subject) * from chosen
        where record in (select record from chosen where {0})
    ), exported as (
        select distinct on (id, subject, row_moment) * from matching where not is_named
    )
    delete from chosen c where not exists (
        select from (
            select record from matching
            union select other.record from exported own join chosen other using (subject)
            where (own.account <> other.account) is not true
            union select other.record from exported own join chosen other using (id, is_text)
            where own.source <> other.source and not other.is_named and case
                when own.account <> other.account or not (own.has_own_id and other.has_own_id)
                    or own.subject = other.subject then false
                when is_text then same_wording(own.key, other.key)
                else own.row_moment = other.row_moment
            end
        ) kept where kept.record = c.record
    )
"""
_KEEP_OLD = """
    delete from chosen where record in (
        select record from (
            select distinct on (record) record, coalesce(as_time(moment), arrived_at) as time
            from chosen order by record, run_id desc, time desc
        ) latest where time >= %(cutoff)s
    )
"""
_OF_ACCOUNT = "(account = any(%(accounts)s::text[]) or key = any(%(unnamed)s::uuid[]))"
_OF_CONTACT = "key = any(%(keys)s::uuid[])"
_HOLDS_CONTACT = f"""{_OF_CONTACT} or (source, digest, place) in (
    select * from unnest(%(in_sources)s::text[], %(digests)s::bigint[], %(places)s::integer[])
)"""


def choose(connection: Connection, choice: Choice, search: ContactSearch) -> list[tuple[str, str]]:
    """Make the table `chosen`, in which a record's copies share a `source`, `id` and `record`.

    Return the source and name of each training column that could not be searched for a contact.
    """
    for source in choice.source:
        check_source(connection, source)
    ids = [storable(id[:LONGEST_ID]) for id in choice.id]
    # Unknown ids and those of several sources are refused, which takes a look at every source.
    sources = list(choice.source) if choice.source and not ids else all_sources(connection)
    values: dict[str, Any] = {"sources": sources, "ids": ids, "is_any_id": not ids}
    if choice.account:
        values["accounts"] = list(choice.account)
        values["unnamed"] = events_of_accounts(connection, choice.account, sources)
    if choice.older_than is not None:
        values["cutoff"] = connection.exec_driver_sql(
            "select now() - make_interval(secs => least(%s, 1e10))", (choice.older_than,)
        ).scalar_one()
    is_search = not set(choice.options) <= {"source", "id"}
    if choice.account and not ids:
        values |= {"ids": _likely_ids(connection, choice, values), "is_any_id": False}
    unsearched: list[tuple[str, str]] = []
    if choice.contact:
        values["keys"] = _keys_with(connection, choice.contact, values)
        packed, unsearched = _packed_with(connection, search, list(choice.source) or sources)
        values |= packed
    if is_search and values["is_any_id"]:
        values |= {"ids": _likely_ids(connection, choice, values), "is_any_id": False}
    connection.exec_driver_sql(_GATHER, values)
    _gather_packed(connection, sources, None if values["is_any_id"] else values["ids"])
    if ids:
        _keep_meant_sources(connection, ids, choice.source)
    if is_search:
        connection.exec_driver_sql(_GROUP)
    for given, condition in ((choice.account, _OF_ACCOUNT), (choice.contact, _HOLDS_CONTACT)):
        if given:
            connection.exec_driver_sql(_KEEP_WHERE.format(condition), values)
    if choice.older_than is not None:
        connection.exec_driver_sql(_KEEP_OLD, values)
    return unsearched


def _likely_ids(connection: Connection, choice: Choice, values: dict[str, Any]) -> list[str]:
    """List the ids that the narrowest option may choose, so that no others need be looked at."""
    if choice.contact and not choice.account:
        scored = connection.exec_driver_sql(_IDS_WHERE.format(_OF_CONTACT), values).scalars()
        return list({*scored, *values["packed_ids"]})
    query = _IDS_WHERE.format(_OF_ACCOUNT) if choice.account else _OLD_IDS
    ids = set(connection.exec_driver_sql(query, values).scalars())
    for batch in load_batches(connection, values["sources"], only_training=True):
        if choice.account:
            likely = pc.is_in(_accounts(batch), pa.array(choice.account))
        else:
            likely = np.fmin(_moments(batch), batch.stored_at) < values["cutoff"].timestamp()
        ids.update(_ids(batch).filter(likely).to_pylist())
    return list(ids)


def _keys_with(
    connection: Connection, contacts: Sequence[str], values: dict[str, Any]
) -> list[str]:
    """List the versions that hold a contact. Events with no current marks are read again."""
    marked = connection.exec_driver_sql(_WITH_CONTACT, values | {"contacts": list(contacts)})
    keys, wanted = list(marked.scalars()), set(contacts)
    unmarked = connection.exec_driver_sql(_UNMARKED, values, {"stream_results": True})
    keys += [key for key, text in unmarked if wanted.intersection(find_contacts(text))]
    if any(contact.startswith("email ") for contact in contacts):
        keys += mail_addressed(connection, wanted, values["sources"])
    return keys


def _packed_with(
    connection: Connection, search: ContactSearch, sources: list[str]
) -> tuple[dict[str, list], list[tuple[str, str]]]:
    """Find the training rows that hold a contact, and the columns that cannot be searched."""
    unsearched = set[tuple[str, str]]()
    found: dict[str, list] = {"in_sources": [], "digests": [], "places": [], "packed_ids": []}
    for batch in load_batches(connection, sources, only_training=True):
        places = search.places_in(batch)
        found["in_sources"] += [batch.source] * len(places)
        found["digests"] += batch.digests[places].tolist()
        found["places"] += batch.places[places].tolist()
        found["packed_ids"] += _ids(batch).take(places).to_pylist()
        unsearched.update((batch.source, name) for name in search.unsearchable(batch))
    return found, sorted(unsearched)


def _gather_packed(connection: Connection, sources: list[str], ids: list[str] | None) -> None:
    """Add the packed rows that have these ids, or all of them."""
    for batch, places in _packed_places(connection, sources, ids):
        rows = batch._replace(rows=batch.rows.take(places))
        columns = {
            "source": batch.source,
            "id": _ids(rows),
            "kept_in": "training",
            "has_own_id": pc.and_(rows.rows[OWN_ID], batch.source != STDIN),
            "account": _accounts(rows),
            "moment": pa.array(_moments(rows), from_pandas=True),
            "run_id": batch.run_ids[places],
            "has_file_label": pc.greater_equal(rows.rows[LABEL], 0),
            "digest": batch.digests[places],
            "place": batch.places[places],
        }
        if CONTENT in batch.rows.column_names:
            # Like a run, a batch has the scope that the keys are made with.
            keys = row_keys(batch, rows.rows[CONTENT].to_numpy())  # type: ignore[arg-type]
            columns |= {"kept_in": "batches", "key": keys, "subject": keys}
        if batch.roles.get("entities"):
            columns["look"] = _looks(rows).view(np.int64)
        copy_into(connection, "chosen", columns)


def _packed_places(
    connection: Connection, sources: list[str], ids: list[str] | None
) -> Iterator[tuple[StoredBatch, np.ndarray]]:
    wanted = pa.array(ids or [], pa.string())
    for batch in load_batches(connection, [] if ids == [] else sources, ids=ids):
        places = np.arange(len(batch.rows))
        if ids is not None:
            places = np.flatnonzero(pc.is_in(_ids(batch), wanted))
        if len(places):
            yield batch, places


def _keep_meant_sources(connection: Connection, ids: list[str], asked: Sequence[str]) -> None:
    holders = defaultdict(set)
    for id, source in connection.exec_driver_sql("select distinct id, source from chosen"):
        holders[id].add(source)
    for id in ids:
        if holders[id].isdisjoint(asked):
            choose_source(id, holders[id], min(asked, default=None))
    if asked:
        connection.exec_driver_sql("delete from chosen where source <> all(%s)", (list(asked),))


def _ids(batch: StoredBatch) -> pa.Array:
    """The ids as Postgres holds them."""
    ids = pc.utf8_slice_codeunits(batch.rows[ID], 0, LONGEST_ID)
    return pc.replace_substring(ids, "\0", storable("\0"))


def _accounts(batch: StoredBatch) -> pa.Array:
    if ACCOUNT in batch.rows.column_names:
        return batch.rows[ACCOUNT].cast(pa.string())
    return pa.nulls(len(batch.rows), pa.string())


def _looks(batch: StoredBatch) -> Hashes:
    """Hash the rows as a model does that keeps them for their entities' history."""
    roles, rows = Roles(**batch.roles), batch.rows
    numbers = {
        name: rows[name].to_numpy(zero_copy_only=False)
        for name in (roles.time, roles.amount)
        if name and name in rows.column_names
    }
    entities = {name: rows[name] for name in roles.entities}
    return Ledger.of(roles, Rows(len(rows), numbers, entities, {})).looks


def _moments(batch: StoredBatch) -> np.ndarray:
    if (time := batch.roles.get("time")) in batch.rows.column_names:
        return batch.rows[time].to_numpy(zero_copy_only=False)
    return np.full(len(batch.rows), np.nan)
