"""Who Postgres runs as when we are root, which it refuses to be.

It gets a uid that no account has. That uid cannot walk down to the data, so the process enters
the data folder while it is still root and from then on calls it /proc/self/cwd.
"""

import os
import sys
from pathlib import Path

from fraudlang.errors import FraudlangError

if sys.platform != "win32":
    import grp
    import pwd

# Distributions and systemd leave these unassigned, and rootless containers still map them.
_SPARE_IDS = range(65533, 65519, -1)
_WORKING_DIRECTORY = "/proc/self/cwd"
_WAY_OUT = "Run as an ordinary user, or set FRAUDLANG_DATABASE_URL to a server of your own."


def server_id() -> int | None:
    """The server's uid and gid, or None when it can run as the current user."""
    if os.geteuid() != 0:
        return None
    if Path(_WORKING_DIRECTORY).exists():
        for number in _SPARE_IDS:
            if _is_unassigned(number):
                return number
    raise FraudlangError(
        f"As root, the embedded database needs Linux's /proc and a spare uid. {_WAY_OUT}"
    )


def setup_uid() -> int | None:
    """The uid that creates a cluster: initdb, unlike the server, insists on a named account.

    It runs with the server's gid, which keeps the account's other processes from inspecting it.
    """
    if os.geteuid() != 0:
        _require_account(os.geteuid())
        return None
    try:
        return pwd.getpwnam("nobody").pw_uid
    except KeyError:
        raise FraudlangError(
            f"As root, creating the database needs the account `nobody`. {_WAY_OUT}"
        ) from None


def data_argument() -> str:
    """How a Postgres program that was started in the data folder must name that folder."""
    return _WORKING_DIRECTORY if os.geteuid() == 0 else "."


def hand_over(folder: Path, uid: int, gid: int) -> None:
    """Give a folder of ours, with its contents, to the uid that Postgres runs under."""
    if folder.stat().st_uid == uid:
        return
    try:
        # The folder itself comes last, so that an interrupted hand-over is done again.
        for path in [*folder.rglob("*"), folder]:
            os.chown(path, uid, gid, follow_symlinks=False)
    except OSError as error:
        raise FraudlangError(
            f"Postgres cannot run as root, and {folder} cannot be given to uid {uid} "
            f"({error.strerror}). {_WAY_OUT}"
        ) from error


def _require_account(uid: int) -> None:
    try:
        pwd.getpwuid(uid)
    except KeyError:
        raise FraudlangError(
            f"Postgres cannot create a database as uid {uid}, which has no account. Add it to "
            "/etc/passwd, or set FRAUDLANG_DATABASE_URL to a server of your own."
        ) from None


def _is_unassigned(number: int) -> bool:
    for look_up in (pwd.getpwuid, grp.getgrgid):
        try:
            look_up(number)
        except KeyError:
            continue
        return False
    return True
