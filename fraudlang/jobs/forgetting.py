"""Forget records, and say what went."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC

from fraudlang.errors import FraudlangError
from fraudlang.io.reading.durations import read_duration
from fraudlang.linking.contacts import named_contacts
from fraudlang.progress import log
from fraudlang.store import forgetting
from fraudlang.store.choosing import Choice
from fraudlang.store.connection import Store
from fraudlang.store.copying import storable

Values = str | Sequence[str] | None


def forget(
    store: Store,
    source: Values,
    id: Values,
    account: Values,
    contact: Values,
    older_than: str | None,
    dry_run: bool,
) -> int:
    """Delete the records that match every option that is given, and count them."""
    named = {"--source": source, "--id": id, "--account": account, "--contact": contact}
    for option, given in named.items():
        if given is not None and not _listed(given):  # or the other options would choose more
            raise FraudlangError(f"{option} got an empty list. Nothing was forgotten.")
    choice = Choice(
        _listed(source),
        _listed(id),
        [storable(name.strip()) for name in _listed(account)],
        [plain for name in _listed(contact) for plain in _plain_forms(name)],
        None if older_than is None else read_duration(older_than, "--older-than"),
    )
    if not choice.options:
        raise FraudlangError(
            "Say what to forget: --source NAME, --id ID, --account NAME, --contact TEXT or "
            "--older-than AGE."
        )
    gone = forgetting.forget(store, choice, dry_run=dry_run)
    if gone.is_nothing:
        log.info("Nothing that is stored matches, so nothing was forgotten.")
    else:
        log.info("\n".join(_describe(choice, gone)))
    for name, column in gone.unsearched:
        log.warning(
            "Warning: the training rows of %r were kept without the text of the column %r, so it "
            "was not searched. If the training file has the contact, forget those rows by --id or "
            "--account, and retrain.",
            *(name, column),
        )
    for problem in gone.folder_problems:
        log.warning("Warning: a model's folder was left as it is. %s", problem)
    return gone.count


def _listed(given: Values) -> list[str]:
    if given is None:
        return []
    is_many = isinstance(given, Iterable) and not isinstance(given, str)
    return list(map(str, given)) if is_many else [str(given)]


def _plain_forms(name: str) -> list[str]:
    """Read a contact. A link to one page does not stand for its whole site."""
    forms = named_contacts((name,))
    is_page = any(form.startswith("link ") for form in forms)
    return [form for form in forms if not (is_page and form.startswith("site "))]


def _describe(choice: Choice, gone: forgetting.Forgotten) -> Iterator[str]:
    yield f"{'Forgot' if gone.receipt else 'Would forget'} {_counted(gone.count, 'record')}."
    for source, count in gone.records.items():
        yield f"  {count:,} in {source!r}"
    if gone.account_verdicts:
        yield f"  and {_counted(gone.account_verdicts, 'verdict')} on the account"
    if gone.contact_notes:
        yield f"  and {_counted(gone.contact_notes, 'note')} on the contact"
    if gone.categories:
        yield f"  and its name as a category of {_counted(gone.categories, 'stored feature')}"
    for name in gone.changed_rules:
        yield f"  and its mention in the rule {name!r}"
    for name in gone.dropped_rules:
        yield f"  and the rule {name!r}, which names no other {choice.options[0]}"
    for folder in gone.folders:
        yield f"  and what the model in {folder} held of them"
    if len(choice.options) > 1 and (choice.account or choice.contact):
        yield "Rules, notes and verdicts on an account or contact stay unless it is given alone."
    if gone.models:
        yield f"Models whose weights were learned from them: {', '.join(gone.models)}."
    elif gone.count:
        yield "No model that the store knows was trained on them."
    if gone.receipt:
        number, time = gone.receipt
        options = ", ".join(f"--{option}" for option in choice.options)
        yield f"Receipt {number}: {time.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}, chosen by {options}."
    else:
        yield "This was a dry run, which changed nothing."


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
