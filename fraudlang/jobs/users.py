"""Add and revoke the service's users, and sign them in."""

import time

from fraudlang.errors import FraudlangError
from fraudlang.store import users
from fraudlang.store.connection import Store
from fraudlang.store.users import ROLES, User

REMEMBERED_FOR = 0.25  # seconds, in which a worker does not look a secret up again
_LONGEST_NAME = 100
_FIRST_LEAD = User("admin", "lead")


def add_user(store: Store, name: str, role: str) -> str:
    if role not in ROLES:
        raise FraudlangError(f"--role takes app, reviewer or lead, not {role!r}.")
    if not (0 < len(name) <= _LONGEST_NAME and name.isprintable() and name == name.strip()):
        raise FraudlangError(
            f"A user's name takes 1 to {_LONGEST_NAME} printable characters, with no space at "
            f"either end, not {name[:_LONGEST_NAME]!r}."
        )
    with store.begin() as connection:
        users.save_user(connection, User(name, role))
        return users.issue(connection, name, "secret")


def revoke_user(store: Store, name: str) -> None:
    with store.begin() as connection:
        users.revoke_user(connection, name)
    time.sleep(REMEMBERED_FOR)  # after which no worker lets them in


def sign_in_path(store: Store, name: str) -> str:
    """Make a one-time link, without the site's address."""
    with store.begin() as connection:
        if users.find_user(connection, name).role == "app":
            raise FraudlangError(f"{name!r} is an app, and only reviewers and leads sign in.")
        return f"/sign-in?token={users.issue(connection, name, 'link')}"


def first_lead(store: Store) -> str | None:
    """Name the earliest lead. Where there is none, add one, unless the name for it is taken."""
    with store.begin() as connection:
        known = users.all_users(connection)
        leads = [
            user["name"] for user in known if user["role"] == "lead" and not user["revoked_at"]
        ]
        if leads or any(user["name"] == _FIRST_LEAD.name for user in known):
            return leads[0] if leads else None
        users.save_user(connection, _FIRST_LEAD)
        return _FIRST_LEAD.name


def cookie_key(store: Store) -> tuple[str, bool]:
    """Give the key that signs cookies, and whether no service has started on this store before."""
    with store.begin() as connection:
        return users.cookie_key(connection)


def identify(store: Store, token: str, kind: str) -> User | None:
    with store.begin() as connection:
        return users.holder_of(connection, token, kind)


def open_session(store: Store, token: str, kind: str) -> str | None:
    """Trade a link's token, or the secret of a reviewer or lead, for a session's."""
    with store.begin() as connection:
        if not (user := users.holder_of(connection, token, kind)) or user.role == "app":
            return None
        users.find_user(connection, user.name)  # locks come in the order that revoking takes them
        if kind == "link" and not users.use_up(connection, token, kind):
            return None
        return users.issue(connection, user.name, "session")


def close_session(store: Store, token: str) -> None:
    with store.begin() as connection:
        users.use_up(connection, token, "session")
