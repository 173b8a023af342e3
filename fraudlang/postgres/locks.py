"""File locks, which the kernel releases however their holder ends."""

import os
import sys
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from io import FileIO
from pathlib import Path

from fraudlang.postgres.folder import open_private

_open_locks: weakref.WeakSet[FileIO] = weakref.WeakSet()


def _close_inherited_locks() -> None:
    # A forked worker that outlives its parent must not keep the server up.
    for lock in list(_open_locks):
        lock.close()


if sys.platform != "win32":
    import fcntl

    os.register_at_fork(after_in_child=_close_inherited_locks)


def _open(path: Path) -> FileIO:
    # Every holder opens the file anew, so threads exclude each other just as processes do.
    lock = FileIO(path, "a+", opener=open_private)
    _open_locks.add(lock)
    return lock


@contextmanager
def hold(path: Path, *, shared: bool = False) -> Iterator[None]:
    """Wait for the lock and hold it for the block."""
    with _open(path) as lock:
        fcntl.flock(lock, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
        try:
            yield
        finally:
            # Closing is not enough while a child that is just starting has a copy.
            if not lock.closed:
                fcntl.flock(lock, fcntl.LOCK_UN)


def try_take(path: Path) -> FileIO | None:
    """Take the lock if it is free. It lasts until the file and all inherited copies are closed."""
    lock = _open(path)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        lock.close()
        return None
    return lock


def is_held(path: Path) -> bool:
    if not path.exists():
        return False
    lock = try_take(path)
    if lock is None:
        return True
    with lock:
        fcntl.flock(lock, fcntl.LOCK_UN)
    return False
