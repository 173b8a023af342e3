"""Link a file's accounts to the store's banned accounts and confirmed frauds."""

from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from functools import partial
from itertools import batched
from typing import Any

from fraudlang.batches import in_batches, on_all_cores
from fraudlang.errors import FraudlangError
from fraudlang.jobs.linking.run import LinkRun, Rows
from fraudlang.linking import results
from fraudlang.linking.ratios import COPIED, LINKED
from fraudlang.linking.writers import Attribution, Candidate, check_settings
from fraudlang.progress import advance, log
from fraudlang.records import Event
from fraudlang.scoring.known_writers import StoredWriters
from fraudlang.scoring.parsed_batch import event_batches
from fraudlang.scoring.writer_keeper import indexed_state
from fraudlang.store.connection import Store
from fraudlang.store.known_texts import TEXTS_OF_A_WRITER, latest_texts, writer_of
from fraudlang.store.style_matches import Match, save_links
from fraudlang.store.unindexed import reindex_banned

_ACCOUNTS_AT_ONCE = 200


def require_known_fraud(store: Store, false_links: float) -> None:
    check_settings(["any writer"], false_links)
    if indexed_state(store).serial is None:
        raise FraudlangError(
            "The store has no text of a banned account or a confirmed fraud. Give `label` some "
            "verdicts, or name the known writers with --known FILE."
        )


def link_to_known_fraud(
    job: LinkRun, events: Iterable[Event], settings: dict[str, Any]
) -> Generator[Rows]:
    """Store the events, and yield output rows that give each its account's best match.

    A row with no account is compared alone.
    """
    rows, alone, accounts = [], {}, set()
    work = partial(job.store_batch, run=job.run)
    with closing(on_all_cores(work, event_batches(events))) as batches:
        for batch, keys, _ in batches:
            for event, key, text, status in zip(
                batch.events, keys, batch.texts, batch.statuses, strict=True
            ):
                rows.append((event.id, status, writer_of(event.account, key) if text else None))
                if event.account:
                    accounts.add(event.account)
                elif text:
                    alone[writer_of(None, key)] = text
            job.count(len(keys), len(batch.new))
    with job.run.loading() as connection:
        reindex_banned(connection, accounts)  # these rows may be known fraud themselves
    advance("Learning the known writers")
    serial = indexed_state(job.store).serial or 0
    known = StoredWriters.learn(job.store, serial, accounts, **settings)
    if not (method := known.method):
        raise FraudlangError("No known fraud in the store has a text. Give --known FILE.")
    for note in results.trial_notes(method, settings["false_links"]):
        log.info("%s", note)
    advance("Comparing accounts")
    found: dict[str, Attribution] = {}
    for some in on_all_cores(
        partial(_compare, job, known), batched(sorted(accounts), _ACCOUNTS_AT_ONCE, strict=False)
    ):
        found |= some
    for names in in_batches(alone, lambda name: len(alone[name])):
        texts = [[alone[name]] for name in names]
        found.update(zip(names, method.compare(texts, names, habits=True), strict=True))
    ids = [text.id for text in known.texts]
    for some_rows in batched(rows, 2000, strict=False):
        written = [
            results.writer_row(id, status, _named(found.get(name or ""), ids), ids)
            for id, status, name in some_rows
        ]
        job.summary.verdicts.update(row[2] for row in written)
        yield written
    job.summary.linked = job.summary.verdicts[LINKED]


def _compare(job: LinkRun, known: StoredWriters, accounts: Sequence[str]) -> dict[str, Attribution]:
    """Compare these accounts with the known writers, and store the links."""
    assert known.method
    with job.store.begin() as connection:
        stored = latest_texts(connection, accounts, TEXTS_OF_A_WRITER)
    texts = [[text.text for text in account] for account in stored.values()]
    found = dict(zip(stored, known.method.compare(texts, [*stored], habits=True), strict=True))
    for name, (verdict, best, runner_up, _) in found.items():
        row = known.pasted_row(job.store, name, best.author) if verdict == LINKED else None
        if row is not None:
            second = runner_up and runner_up._replace(ratio=None)
            found[name] = Attribution(COPIED, Candidate(best.author, None, row), second, [])
    links = [
        Match(
            *(name, stored[name][-1].key, [text.hash for text in stored[name]]),
            *(known.texts[best.known_row], known.by_writer[best.author], best.ratio),
            *(len(known.by_writer), habits),
        )
        for name, (verdict, best, _, habits) in found.items()
        if verdict == LINKED
    ]
    with job.run.loading() as connection:
        save_links(connection, stored, links)
    return found


def _named(found: Attribution | None, ids: Sequence[str]) -> Attribution | None:
    """Name each candidate that has no account after its record, as in "fraud 1041"."""
    if found is None:
        return None
    best, second = (
        match._replace(author=f"fraud {ids[match.known_row]}")
        if match and match.author[0] == "\0"
        else match
        for match in (found.best, found.runner_up)
    )
    return found._replace(best=best or found.best, runner_up=second)
