"""The stored rules, and those in force."""

import json
from datetime import datetime
from functools import lru_cache

from sqlalchemy import Connection, Row

from fraudlang.decisions.rules import Rule, RuleSet
from fraudlang.errors import FraudlangError

_IN_FORCE = "coalesce(until > statement_timestamp(), true)"
# xmin changes with any write to a row, even one in plain SQL, so no long list has to be read.
_FINGERPRINT = f"""
    select md5(string_agg(concat_ws(' ', name, xmin, ctid, added_at), ' ' order by ctid))
    from rules where {_IN_FORCE}
"""


def active_rules(connection: Connection) -> RuleSet:
    """Give the rules in force. They are read and compiled again only once they have changed."""
    kept = _kept(connection.exec_driver_sql(_FINGERPRINT).scalar())
    if not kept:
        # One statement, so that rules are never kept under the fingerprint of others.
        fingerprint, rules = connection.exec_driver_sql(
            f"select ({_FINGERPRINT}), json_agg(json_build_array(name, action, conditions)) "
            f"from rules where {_IN_FORCE}"
        ).one()
        (kept := _kept(fingerprint))[:] = [RuleSet(map(Rule._make, rules or ()))]
    return kept[0]


@lru_cache(4)
def _kept(fingerprint: str | None) -> list[RuleSet]:
    """The place for the compiled rules with this fingerprint, empty at first."""
    return []


def save_rule(connection: Connection, rule: Rule, author: str, until: datetime | None) -> None:
    saved = connection.exec_driver_sql(
        "insert into rules (name, action, conditions, author, until) values (%s, %s, %s, %s, %s) "
        "on conflict do nothing",
        (rule.name, rule.action, json.dumps(rule.conditions), author, until),
    )
    if not saved.rowcount:
        raise FraudlangError(
            f"There is already a rule {rule.name!r}. Choose another name, or remove that one "
            "with `fraudlang rule remove`."
        )


def stored_rules(connection: Connection, name: str | None = None) -> list[Row]:
    """List all rules, the oldest first, or the one with this name, which must exist."""
    found = connection.exec_driver_sql(
        f"select *, {_IN_FORCE} as in_force from rules where coalesce(name = %s, true) "
        "order by added_at, name",
        (name,),
    ).all()
    if name is not None and not found:
        raise FraudlangError(f"There is no rule {name!r}. `fraudlang rule list` shows them all.")
    return list(found)


def delete_rule(connection: Connection, name: str) -> None:
    stored_rules(connection, name)
    connection.exec_driver_sql("delete from rules where name = %s", (name,))
