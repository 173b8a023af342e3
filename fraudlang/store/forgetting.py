"""Delete events and table rows, with all that was stored about them, and leave a receipt."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import numpy as np
from sqlalchemy import Connection

from fraudlang.errors import FraudlangError
from fraudlang.models.erasing import Erasure, erase
from fraudlang.models.folder import kind_in
from fraudlang.store.choosing import Choice, choose
from fraudlang.store.connection import Store
from fraudlang.store.models import known_folders
from fraudlang.store.packed_contacts import ContactSearch
from fraudlang.store.row_batches import drop_rows, load_batches
from fraudlang.store.sources import all_sources

_COUNT = """
    select source, count(*) from (select distinct source, id, record from chosen) records
    group by source order by source
"""
# A version with a training run learned from that file's labels. One without learned from every
# label that its sources had by then. A table's training file replaces the one before it, so its
# rows count as held since the first.
_MODELS = """
    with trainings as (
        select * from runs where command in ('train', 'transactions train')
    ), labels as (
        select source, kept_in, true as is_of_file, max(run_id) as run_id, arrived_at as since
        from chosen where has_file_label and kept_in = 'events' group by source, kept_in, since
        union all
        select source, 'training', true, max(run_id), min(started_at) from trainings
        where command = 'transactions train'
            and source in (select source from chosen where has_file_label and kept_in = 'training')
        group by source
        union all
        select source, 'scores', false, null, min(arrived_at) from chosen
        where kept_in = 'scores' and (source, key) in (
            select source, key from chosen where has_file_label and kept_in = 'batches'
        )
        group by source
        union all
        select c.source, kept_in, false, null, min(greatest(arrived_at, stored_at))
        from chosen c join verdicts v using (subject)
        where label is not null and kept_in in ('events', 'scores') group by c.source, kept_in
    )
    select model from models m where exists (
        select from labels l
        where (kept_in = 'events') = (settings ->> 'kind' = 'text')
            and since <= coalesce((settings ->> 'trained_at')::timestamptz, first_used_at)
            and case
                when m.model in (select model from trainings) then is_of_file and exists (
                    select from trainings t
                    where (t.model, t.source) = (m.model, l.source) and t.run_id <= l.run_id
                )
                else settings -> 'training' -> 'sources' ? l.source
            end
    )
    order by settings ->> 'trained_at', model
"""
_DELETE = """
    analyze chosen (kept_in);
    delete from scores s using chosen c join sources o using (source)
    where kept_in in ('events', 'scores')
        and (s.source_id, s.record_id, s.key) = (o.source_id, c.id, c.key);
    select take_from_pack(pack_id, array_agg(record_id), false) from packed_scores
    where source_id in (select source_id from sources where source in (select source from chosen))
        and (source_id, record_id, content) in (
            select source_id, id, content_of(key) from chosen join sources using (source)
            where kept_in = 'scores'
        )
    group by pack_id;
    delete from row_history h using chosen c where kept_in = 'history'
        and (h.source, h.row_id, h.moment, h.last_run) = (c.source, c.id, c.moment, c.run_id);
    delete from event_versions where event_key in (select key from chosen where kept_in = 'events')
"""
# Drop the batches that go whole, and list the places in the others.
_PACKED = """
    with packed as (
        select source, digest, array_agg(distinct place) as places
        from chosen where place >= 0 group by 1, 2
    ), dropped as (
        delete from row_batches b using packed p
        where (b.source, b.digest, row_count) = (p.source, p.digest, cardinality(places))
    )
    select source, digest, places from packed join row_batches using (source, digest)
    where row_count is distinct from cardinality(places)
"""
_DROP_FROM_RULES = """
    update rules set conditions = jsonb_set(
        conditions, array[%(kind)s], (conditions -> %(kind)s) - %(values)s::text[]
    )
    where conditions -> %(kind)s ?| %(values)s::text[]
    returning name, conditions -> %(kind)s = '[]'
"""
_CATEGORIES = """
    select model, number, feature, words, settings #>> '{design,roles,account}' = feature
    from model_features join models using (model) where words is not null
"""
_HOLDING_DATA = (
    *("parses", "pending_texts", "event_versions", "scores", "earlier_decisions", "row_history"),
    *("row_batches", "verdicts", "judged_records", "contact_notes", "rules", "model_features"),
    *("escalations", "style_matches", "learned_writers", "learned_pieces", "score_packs"),
)


@dataclass
class Forgotten:
    """What went, or in a dry run would go."""

    records: dict[str, int]  # by source
    models: list[str]  # that were trained on any of them
    account_verdicts: int = 0
    contact_notes: int = 0
    categories: int = 0  # features of models that had it as one
    changed_rules: list[str] = field(default_factory=list)
    dropped_rules: list[str] = field(default_factory=list)
    folders: list[Path] = field(default_factory=list)  # of models, that were rewritten
    folder_problems: list[str] = field(default_factory=list, compare=False)
    receipt: tuple[int, datetime] | None = None  # its number and time
    unsearched: list[tuple[str, str]] = field(default_factory=list, compare=False)  # see `choose`

    @property
    def count(self) -> int:
        return sum(self.records.values())

    @property
    def is_nothing(self) -> bool:
        return self == Forgotten({}, [])


def forget(store: Store, choice: Choice, *, dry_run: bool = False) -> Forgotten:
    """Delete all that was chosen and store a receipt, or else change nothing."""
    search = ContactSearch(choice.contact)
    if choice.contact:  # the slow part, for which scoring need not wait
        with store.begin() as connection:
            sources = list(choice.source) or all_sources(connection)
            for batch in load_batches(connection, sources, only_training=True):
                search.places_in(batch)
    with store.begin() as connection:
        if not dry_run:
            connection.exec_driver_sql("select lock_records()")
            # `link` holds this table while it groups the events into campaigns.
            connection.exec_driver_sql("lock table event_versions in share row exclusive mode")
        unsearched = choose(connection, choice, search)
        whole_sources = list(choice.source) if choice.options == ["source"] else []
        counts = dict(map(tuple, connection.exec_driver_sql(_COUNT)))
        models = list(connection.exec_driver_sql(_MODELS).scalars())
        gone = Forgotten(dict.fromkeys(whole_sources, 0) | counts, models, unsearched=unsearched)
        _drop_mentions(connection, choice, gone)
        erasure = _erasure(connection, choice, search)
        gone.categories = _rename_categories(connection, erasure)
        if not dry_run:  # before the commit, so that running it again finishes a killed one
            _erase_from_folders(connection, erasure, gone)
        if dry_run or gone.is_nothing:
            connection.rollback()
            return gone
        _delete(connection, whole_sources)
        number, time = connection.exec_driver_sql(
            "insert into receipts (chosen_by, records, models) values (%s, %s, %s) "
            "returning receipt_id, forgotten_at",
            (choice.options, gone.count, models),
        ).one()
        gone.receipt = number, time
    store.maintain("vacuum (skip_locked, index_cleanup on)", *_HOLDING_DATA)
    return gone


def _delete(connection: Connection, whole_sources: list[str]) -> None:
    if whole_sources:
        connection.exec_driver_sql("delete from sources where source = any(%s)", (whole_sources,))
        return
    connection.exec_driver_sql(_DELETE)
    for source, digest, places in connection.exec_driver_sql(_PACKED).all():
        drop_rows(connection, source, digest, places)
    connection.exec_driver_sql("select sweep()")


def _erasure(connection: Connection, choice: Choice, search: ContactSearch) -> Erasure:
    """Say what models must lose. A name stays if only some of its records are to go."""
    options, accounts = choice.options, {name.lower() for name in choice.account}

    def is_meant(column: str, is_account: bool, category: str) -> bool:
        if options == ["account"]:
            return is_account and category in accounts
        return options == ["contact"] and search.is_category(column, category)

    looks = connection.exec_driver_sql("select array_agg(look) from chosen where look is not null")
    return Erasure(is_meant, np.array(looks.scalar() or [], np.int64).view(np.uint64))


def _drop_mentions(connection: Connection, choice: Choice, gone: Forgotten) -> None:
    """Delete what names an account or a contact, unless only some of its records are to go."""
    if choice.options == ["account"]:
        gone.account_verdicts = connection.exec_driver_sql(
            "delete from verdicts where account = any(%s)", (list(choice.account),)
        ).rowcount
        _drop_from_rules(connection, "account", choice.account, gone)
    elif choice.options == ["contact"]:
        gone.contact_notes = connection.exec_driver_sql(
            "delete from contact_notes where contact = any(%s)", (list(choice.contact),)
        ).rowcount
        _drop_from_rules(connection, "contact", choice.contact, gone)


def _rename_categories(connection: Connection, erasure: Erasure) -> int:
    """Rename the store's copies of models' categories, and count the features that had any."""
    count = 0
    for model, number, column, words, is_account in connection.exec_driver_sql(_CATEGORIES).all():
        if (kept := erasure.categories(column, is_account, words)) != words:
            count += 1
            connection.exec_driver_sql(
                "update model_features set words = %s where (model, number) = (%s, %s)",
                (kept, model, number),
            )
    return count


def _erase_from_folders(connection: Connection, erasure: Erasure, gone: Forgotten) -> None:
    for folder in known_folders(connection):
        try:
            if kind_in(folder) and erase(folder, erasure):
                gone.folders.append(folder)
        except FraudlangError as error:
            gone.folder_problems.append(error.for_command)


def _drop_from_rules(
    connection: Connection, kind: str, values: Sequence[str], gone: Forgotten
) -> None:
    changed = connection.exec_driver_sql(_DROP_FROM_RULES, {"kind": kind, "values": list(values)})
    for name, is_empty in sorted(changed):
        (gone.dropped_rules if is_empty else gone.changed_rules).append(name)
    # Without that condition, a rule would match more than it did.
    connection.exec_driver_sql("delete from rules where name = any(%s)", (gone.dropped_rules,))
