"""Add, list and remove rules."""

import getpass
import math
from collections.abc import Iterable
from datetime import UTC, date, datetime, time
from typing import Any

import pyarrow as pa
from sqlalchemy import Connection, Row

from fraudlang.decisions.rule_words import phrase_key, read_triple
from fraudlang.decisions.rules import ACTIONS, KINDS, Conditions, Rule
from fraudlang.errors import FraudlangError
from fraudlang.io.reading.dates import read_dates
from fraudlang.linking.contacts import named_contacts
from fraudlang.progress import log
from fraudlang.store.connection import Store
from fraudlang.store.copying import storable
from fraudlang.store.rules import check_campaign, delete_rule, has_accounts, save_rule, stored_rules

COLUMNS = {
    **dict.fromkeys(("name", "action", "conditions", "author", "added_at", "until"), str),
    "in_force": bool,
}
_LONGEST_NAME = 100
_NEVER = datetime(9999, 1, 1, tzinfo=UTC).timestamp()


def add_rule(
    store: Store,
    name: str,
    action: str,
    *,
    until: str | date | None = None,
    author: str | None = None,
    **conditions: Any,
) -> dict[str, Any]:
    """Store a rule, which acts from the next batch on, and give it as `list_rules` does.

    The conditions are `phrase`, `triple`, `contact`, `account`, `campaign` and `where`, each a
    value or a list of them. `where` is written "COL=VALUE", or as a dict.
    """
    name, author = checked_name(name), checked_name(author or _login_name(), "--author")
    check_action(action)
    end = read_until(until)
    with store.begin() as connection:
        rule = Rule(name, action, read_conditions(connection, conditions))
        save_rule(connection, rule, author, end)
        warn_without_accounts(connection, rule.conditions)
        return _listed(*stored_rules(connection, name))


def list_rules(store: Store) -> list[dict[str, Any]]:
    """List the rules, expired ones too, the oldest first."""
    with store.begin() as connection:
        return list(map(_listed, stored_rules(connection)))


def rules_in_parts(store: Store) -> list[dict[str, Any]]:
    """Like `list_rules`, but with each rule's conditions as lists by kind."""
    with store.begin() as connection:
        return [
            _listed(rule) | {"conditions": rule.conditions} for rule in stored_rules(connection)
        ]


def remove_rule(store: Store, name: str) -> None:
    """Delete a rule. The decisions that it made stay as they were."""
    with store.begin() as connection:
        delete_rule(connection, checked_name(name))


def warn_without_accounts(connection: Connection, conditions: Conditions) -> None:
    if "account" in conditions and not has_accounts(connection):
        log.warning(
            "Warning: no stored record has an account. This rule acts only on records that are "
            "scored with --account COL."
        )


def checked_name(name: str, role: str = "A rule") -> str:
    if not (0 < len(name := str(name).strip()) <= _LONGEST_NAME and name.isprintable()):
        raise FraudlangError(f"{role} takes a name of 1 to {_LONGEST_NAME} printable characters.")
    return name


def check_action(action: str) -> None:
    if action not in ACTIONS:
        raise FraudlangError(f"--action takes block, review or allow, not {action!r}.")


def read_until(until: str | date | None) -> datetime | None:
    """Give the last moment of a rule: the end of the day in UTC, unless a time is given."""
    if until is None:
        return None
    written = storable(str(until).strip())
    seconds = read_dates(pa.array([written]), None)[0]
    if math.isnan(seconds):
        raise FraudlangError(
            f"--until {written!r} is no date, or could be two. Write it as YYYY-MM-DD."
        )
    if seconds >= _NEVER:
        return None
    end = datetime.fromtimestamp(max(seconds, 0), UTC)
    if ":" not in written and end.time() == time.min:
        end = datetime.combine(end, time.max, UTC)
    if end <= datetime.now(UTC):
        raise FraudlangError(f"--until {written!r} has passed, in UTC. Give a later date.")
    return end


def values_of(given: Any) -> list[str]:
    """List a condition's values, whether it was given as one, as several or as a dict."""
    if isinstance(given, dict):
        return [f"{column}={cell}" for column, cells in given.items() for cell in values_of(cells)]
    if isinstance(given, Iterable) and not isinstance(given, str):
        return [value for each in given for value in values_of(each)]
    return [] if given is None else [storable(str(given)).strip()]


def read_conditions(connection: Connection, given: dict[str, Any]) -> Conditions:
    """Check conditions as a user gave them, and put them in the form in which they are stored."""
    choices = "Give --phrase, --triple, --contact, --account, --campaign or --where"
    if unknown := given.keys() - KINDS:
        raise FraudlangError(f"There is no condition {min(unknown)!r}. {choices}.")
    conditions = {
        kind: list(
            dict.fromkeys(form for v in values for form in _stored_forms(connection, kind, v))
        )
        for kind in KINDS
        if (values := values_of(given.get(kind)))
    }
    if not conditions:
        raise FraudlangError(f"A rule needs a condition. {choices}.")
    return conditions


def _stored_forms(connection: Connection, kind: str, value: str) -> list[str]:
    match kind:
        case "phrase":
            phrase_key(value)
        case "triple":
            read_triple(value)
        case "contact":
            contacts = sorted(named_contacts((value,)))
            # A link comes with its site, and whoever names one page does not mean them all.
            has_page = any(contact.startswith("link ") for contact in contacts)
            return [
                contact for contact in contacts if not (has_page and contact.startswith("site "))
            ]
        case "account" if not value:
            raise FraudlangError("--account takes an account, and this one is blank.")
        case "campaign":
            return [str(check_campaign(connection, value))]
        case "where":
            column, equals, cell = map(str.strip, value.partition("="))
            if not (column and equals):
                raise FraudlangError(
                    f"--where takes a column and a value, as in 'country=US', not {value!r}."
                )
            return [f"{column}={cell}"]
    return [value]


def _login_name() -> str:
    try:
        return getpass.getuser()
    except KeyError, OSError:  # a container's user may have no name
        raise FraudlangError("This user has no login name. Give --author NAME.") from None


def _listed(rule: Row) -> dict[str, Any]:
    typed = [f"{kind} {value!r}" for kind in KINDS for value in rule.conditions.get(kind, ())]
    return {name: getattr(rule, name) for name in COLUMNS} | {
        "conditions": ", ".join(typed),
        "added_at": _shown(rule.added_at),
        "until": rule.until and _shown(rule.until),
    }


def _shown(moment: datetime) -> str:
    moment = moment.astimezone(UTC)
    return f"{moment:%Y-%m-%d}" if moment.time() == time.max else f"{moment:%Y-%m-%d %H:%M:%S}Z"
