"""Keep the known writers up to date with the verdicts: at once, or behind the service's back."""

import logging
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Collection

from fraudlang.scoring.known_writers import StoredWriters
from fraudlang.store.connection import Store
from fraudlang.store.judged import catch_up
from fraudlang.store.known_texts import knows_more_than
from fraudlang.store.learned_writers import State, load_learning, save_learning, state_of
from fraudlang.store.runs import SHARE_LOCK

_PATIENCE = 0.1  # seconds that the first request after a verdict waits for it to count
_QUICK = 200  # known texts, which are learned sooner than a process starts
_REST = 3  # times as long as an update took, less a second
_AFTER_FAILURE = 60  # seconds


class WriterKeeper:
    """There is one for each open store, from `Store.keeping`. Threads may share it."""

    def __init__(self) -> None:
        self.writers: StoredWriters | None = None
        self._learning: int | None = None  # the stored one that they came from
        self._stored_texts = 0  # in that
        self._updating, self._starting = threading.Lock(), threading.Lock()
        self._thread: threading.Thread | None = None
        self._learner: subprocess.Popen | None = None
        self._rests_until, self._is_closed = 0.0, False

    def current(self, store: Store, questioned: Collection[str] = ()) -> StoredWriters | None:
        """Give the writers by every verdict so far, however long that takes."""
        with self._updating:
            state = indexed_state(store)
            if not self._follow(store, state):
                self._learn(store, state, questioned)
            elif self.writers and len(self.writers.texts) > self._stored_texts:
                self._save(store, self.writers)
            return self.writers

    def refresh(self, store: Store) -> None:
        """Start to bring `writers` up to date. Until then, they stay as they are."""
        with store.begin() as connection:
            state = state_of(connection)
        if not state.is_behind and self._has(state):
            return
        with self._starting:
            if self._thread and self._thread.is_alive() or time.monotonic() < self._rests_until:
                return
            self._thread = threading.Thread(target=self._update, args=[store], daemon=True)
            self._thread.start()
        self._thread.join(_PATIENCE)

    def close(self) -> None:
        with self._starting:
            self._is_closed = True
            if self._learner:
                self._learner.kill()
                self._learner.wait()
        if self._thread:
            self._thread.join()

    def _is_learning(self) -> bool:
        return (learner := self._learner) is not None and learner.poll() is None

    def _has(self, state: State) -> bool:
        if not (self.writers and state.serial):
            return not self.writers and (not state.serial or self._is_learning())
        if self.writers.serial < state.serial:
            return False
        if self._is_learning():
            return True
        is_stored = state.learning is not None and state.learning == self._learning
        return is_stored and not self.writers.is_outgrown(0)

    def _follow(self, store: Store, state: State, *, meanwhile: bool = False) -> bool:
        """Take up the stored learning and the frauds since, and say whether that will do.

        `meanwhile` adds those frauds even where it will not.
        """
        if state.serial is None:
            self.writers = self._learning = None
            return True
        writers, learning = self.writers, self._learning
        with store.begin() as connection:
            is_new = state.learning and state.learning != learning
            if is_new and (loaded := load_learning(connection, state.learning or 0)):
                writers, learning, self._stored_texts = loaded, state.learning, len(loaded.texts)
            if not writers:
                return False
            more = writers.unseen(connection, state.serial) if state.serial > writers.serial else []
        will_do = learning == state.learning is not None and not writers.is_outgrown(len(more))
        if will_do or (meanwhile and len(writers.texts) > _QUICK):
            self.writers = writers.extended(more, max(state.serial, writers.serial))
            self._learning = learning
        return will_do

    def _learn(self, store: Store, state: State, questioned: Collection[str] = ()) -> None:
        self.writers = StoredWriters.learn(store, state.serial or 0, questioned)
        self._save(store, self.writers)

    def _save(self, store: Store, writers: StoredWriters) -> None:
        self._learning = save_learning(store, writers, writers.keys)
        self._stored_texts = len(writers.texts)

    def _update(self, store: Store) -> None:
        began = time.thread_time()
        try:
            with self._updating:
                if self._follow(store, state := indexed_state(store), meanwhile=True):
                    return
                with store.begin() as connection:
                    is_large = knows_more_than(connection, _QUICK)
                self._start_learner(store) if is_large else self._learn(store, state)
        except Exception as error:
            self._rests_until = time.monotonic() + _AFTER_FAILURE
            log = logging.getLogger("fraudlang.service")
            log.warning("Cannot learn the known writers: %s.", type(error).__name__)
        finally:
            # A stream of verdicts must leave most of the interpreter's time to requests.
            rest = _REST * (time.thread_time() - began) - 1
            self._rests_until = max(self._rests_until, time.monotonic() + rest)

    def _start_learner(self, store: Store) -> None:
        """Learn in a process, as a thread would hold the interpreter's lock against requests."""
        with self._starting:
            if self._is_closed or self._is_learning():
                return
            if self._learner and self._learner.returncode:
                self._learner = None
                raise ChildProcessError
            self._learner = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stderr=subprocess.DEVNULL,  # a traceback could quote a text
                env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            )
            assert self._learner.stdin
            with self._learner.stdin as given:
                pickle.dump(store, given)


def indexed_state(store: Store) -> State:
    with store.begin() as connection:
        if (state := state_of(connection)).is_behind:
            connection.exec_driver_sql(SHARE_LOCK)
            catch_up(connection)
            state = state_of(connection)
        return state


if __name__ == "__main__":
    from fraudlang.batches import end_with_parent

    end_with_parent()
    os.nice(10)
    with pickle.load(sys.stdin.buffer) as guest, guest.begin() as turn:
        # Of several workers' learners, the first does the work and the others find it done.
        turn.exec_driver_sql("select pg_advisory_xact_lock(hashtext('fraudlang writers'))")
        WriterKeeper().current(guest)
