"""The service's users, and what lets them in."""

import secrets
from hashlib import sha256
from typing import Any, NamedTuple

from sqlalchemy import Connection

from fraudlang.errors import FraudlangError

ROLES = ("app", "reviewer", "lead")
LIFETIMES = {"secret": None, "link": 3600, "session": 12 * 3600}  # seconds
_VALID = "hash = %s and kind = %s and coalesce(until > now(), true)"


class User(NamedTuple):
    name: str
    role: str


def save_user(connection: Connection, user: User) -> None:
    """Add a user, or bring back one who was revoked."""
    if not connection.exec_driver_sql(
        "insert into users as stored (name, role) values (%s, %s) on conflict (name) do update "
        "set role = excluded.role, revoked_at = null where stored.revoked_at is not null",
        tuple(user),
    ).rowcount:
        raise FraudlangError(
            f"There is already a user {user.name!r}. For a new secret or role, run "
            "`fraudlang users revoke` first."
        )


def find_user(connection: Connection, name: str) -> User:
    """Give a user who is not revoked, and keep them so until the transaction ends."""
    query = "select name, role from users where name = %s and revoked_at is null for update"
    if not (found := connection.exec_driver_sql(query, (name,)).first()):
        raise FraudlangError(f"There is no user {name!r}. `fraudlang users list` shows them all.")
    return User(*found)


def all_users(connection: Connection) -> list[dict[str, Any]]:
    rows = connection.exec_driver_sql("select * from users order by added_at, name")
    return list(map(dict, rows.mappings()))


def revoke_user(connection: Connection, name: str) -> None:
    connection.exec_driver_sql(
        "update users set revoked_at = now() where name = %(name)s; "
        "delete from claims where reviewer = %(name)s; "
        "delete from credentials where name = %(name)s",
        {"name": find_user(connection, name).name},
    )


def issue(connection: Connection, name: str, kind: str) -> str:
    """Make a secret, a link's token or a session's, and store its hash."""
    token = f"fl_{secrets.token_urlsafe(32)}"
    connection.exec_driver_sql(
        "delete from credentials where until < now(); "
        "insert into credentials values (%s, %s, %s, now() + %s * interval '1 second')",
        (_hash(token), find_user(connection, name).name, kind, LIFETIMES[kind]),
    )
    return token


def holder_of(connection: Connection, token: str, kind: str) -> User | None:
    query = f"select name, role from credentials join users using (name) where {_VALID}"
    found = connection.exec_driver_sql(query, (_hash(token), kind)).first()
    return User(*found) if found else None


def use_up(connection: Connection, token: str, kind: str) -> str | None:
    """Delete a valid token, and give its user's name."""
    query = f"delete from credentials where {_VALID} returning name"
    return connection.exec_driver_sql(query, (_hash(token), kind)).scalar()


def cookie_key(connection: Connection) -> tuple[str, bool]:
    """Give the key that signs cookies, and whether it was made just now."""
    new = secrets.token_urlsafe(32)
    key = connection.exec_driver_sql(
        "insert into cookie_key (key) values (%s) on conflict do nothing; "
        "select key from cookie_key",
        (new,),
    ).scalar_one()
    return key, key == new


def _hash(token: str) -> bytes:
    """Tokens are 256 random bits, so a slow hash, as for passwords, would add nothing."""
    return sha256(token.encode(errors="replace")).digest()
