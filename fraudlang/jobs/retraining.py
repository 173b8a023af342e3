"""Retrain a served model in a process of its own, at low priority.

A thread of the service watches that process and vouches for it in the store. The process reads
its task from a pipe, and ends when the pipe closes, so it cannot outlive the service.
"""

import os
import pickle
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from fraudlang.errors import FraudlangError, Unavailable
from fraudlang.models.folder import kind_in, read_settings, read_versions, version_of
from fraudlang.store import retrainings
from fraudlang.store.connection import Store
from fraudlang.store.copying import storable

COMMANDS = {"text": "train", "transactions": "transactions train"}  # for kinds that can retrain
_BEAT = 1  # seconds
NICENESS = 10  # a tenth of a core that scoring wants too, so that it ends even on a busy machine


def start_retraining(store: Store, name: str, folder: str, author: str) -> bool:
    """Begin `train --from-store` and return at once. False if this model is retraining already."""
    if kind_in(place := Path(folder).expanduser()) not in COMMANDS:
        raise FraudlangError("This model learns from a file, and cannot retrain from verdicts.")
    with store.begin() as connection:
        attempt = retrainings.claim(connection, name, author)
    if attempt:
        threading.Thread(target=_supervise, args=[store, attempt, place], daemon=True).start()
    return bool(attempt)


def _supervise(store: Store, attempt: str, folder: Path) -> None:
    with subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stderr=subprocess.DEVNULL,  # warnings quote users' texts, which the log must not hold
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        bufsize=0,
    ) as process:
        assert process.stdin
        with suppress(BrokenPipeError, ProcessLookupError):
            if sys.platform != "win32":  # before it starts threads, which keep their priority
                own = os.getpriority(os.PRIO_PROCESS, 0)
                os.setpriority(os.PRIO_PROCESS, process.pid, own + NICENESS)
            process.stdin.write(pickle.dumps((store, attempt, folder)))
        while _is_wanted(store, attempt):
            with suppress(subprocess.TimeoutExpired):
                process.wait(_BEAT)
                break
        process.kill()
    problem = (
        "It was killed, or it crashed. To see why, run "
        f"`fraudlang {COMMANDS.get(kind_in(folder) or 'text')} --from-store` on this model."
    )
    with suppress(Unavailable), store.begin() as connection:
        retrainings.finish(connection, attempt, "failed", problem=problem)


def _is_wanted(store: Store, attempt: str) -> bool:
    with suppress(Unavailable), store.begin() as connection:
        return retrainings.keep_alive(connection, attempt)
    return True


def _retrain(store: Store, folder: Path) -> tuple[str, str]:
    """Give the outcome, and the version that it is about."""
    from fraudlang.jobs.table_training import train_transactions
    from fraudlang.jobs.text_training import train_text

    before, versions = read_settings(folder), read_versions(folder)
    train = train_text if before["kind"] == "text" else train_transactions
    try:
        train(store, None, folder, from_store=True)
    except Unavailable:
        if read_versions(folder) == versions:  # or else it is saved, and scoring will store it
            raise
    if (live := version_of(read_settings(folder))) != version_of(before):
        return "live", live
    newest = version_of(read_versions(folder)[-1])
    return "unchanged" if newest == live else "held back", newest


def _end_with_pipe() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def _main() -> None:
    store, attempt, folder = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_pipe, daemon=True).start()
    version = problem = None
    try:
        state, version = _retrain(store, folder)
    except FraudlangError as error:
        state, problem = "failed", storable(error.for_command)
    while True:  # until the database is back, or the service ends
        with suppress(Unavailable):
            with store.begin() as connection:
                retrainings.finish(connection, attempt, state, version, problem)
            return
        time.sleep(_BEAT)


if __name__ == "__main__":
    _main()
