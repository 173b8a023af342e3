"""Work through a stream in batches, on all cores, in order and in bounded memory."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice

_BATCH_CHARACTERS = 200_000
_BATCH_ITEMS = 2_000
_MOST_THREADS = 16  # each holds a batch in memory


def in_batches[Item](
    items: Iterable[Item], characters: Callable[[Item], int]
) -> Iterator[list[Item]]:
    """Group items into batches of a bounded count and a bounded number of characters."""
    batch: list[Item] = []
    size = 0
    for item in items:
        batch.append(item)
        size += characters(item)
        if size >= _BATCH_CHARACTERS or len(batch) >= _BATCH_ITEMS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def core_count() -> int:
    return min(os.process_cpu_count() or 1, _MOST_THREADS)


def on_all_cores[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], *, spare: bool = False
) -> Generator[Result]:
    """Map `work` over the items on a pool of threads, lazily and in order.

    Threads suffice, as the heavy steps release the interpreter's lock, and unlike processes they
    share one model, start at once and cannot outlive a killed run. A `spare` thread keeps the
    cores busy where much of the work waits for that lock or for the database.
    """
    waiting = iter(items)
    first = list(islice(waiting, 2))
    if len(first) < 2:  # starting a thread would take longer than scoring one event
        yield from map(work, first)
        return
    threads = min(core_count() + spare, _MOST_THREADS)
    pool = ThreadPoolExecutor(threads)
    running: deque[Future[Result]] = deque()
    try:
        for item in chain(first, waiting):
            running.append(pool.submit(work, item))
            if len(running) > threads + 1:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def end_with_parent() -> None:
    """Make this worker process exit when its parent does, even if that was killed."""

    def watch(parent: int) -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, args=[os.getppid()], daemon=True).start()
