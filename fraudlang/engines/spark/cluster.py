"""Hand work to Spark, and show its progress."""

import gc
import logging
import queue
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from logging.handlers import QueueHandler
from typing import Any

from py4j.protocol import Py4JError
from pyspark import RDD, SparkContext, StorageLevel, cloudpickle

from fraudlang.engines.spark.shipping import Rebuilt
from fraudlang.progress import advance, log

_PATIENCE = 60  # seconds without an executor


@dataclass(frozen=True)
class Cluster:
    context: SparkContext
    cleanup: ExitStack

    @property
    def cores(self) -> int:
        return self.context.defaultParallelism

    def spread[Item](self, items: Sequence[Item]) -> RDD[Item]:
        """Make an RDD with a task for each item."""
        return self.context.parallelize(items, max(len(items), 1)).mapPartitions(_with_frozen_heap)

    def once_per_worker[Result](self, work: Callable[..., Result]) -> Callable[..., Result]:
        """Wrap `work` so that all it holds, such as a model, is sent and loaded only once."""
        shared: Any = self.context.broadcast(Rebuilt(cloudpickle.loads, cloudpickle.dumps(work)))
        self.cleanup.callback(shared.destroy)
        return lambda *arguments: shared.value(*arguments)

    def keep[Item](self, items: RDD[Item]) -> RDD[Item]:
        """Keep the items on the executors' disks, once they are computed."""
        self.cleanup.callback(items.unpersist)
        return items.persist(StorageLevel.DISK_ONLY)

    def collect[Item](self, task: str, summaries: RDD[Item]) -> list[Item]:
        with self.progress(task):
            return summaries.collect()

    def on_one[Item, Result](
        self, task: str, items: RDD[tuple[int, Item]], work: Callable[[list[Item]], Result]
    ) -> Result:
        """Call `work` on one executor with all the items, in the order of their keys."""

        def run(arrived: Iterable[tuple[int, Item]]) -> list[tuple[Result, list[Any]]]:
            with _recorded_notes() as notes:
                result = work([item for _, item in sorted(arrived, key=lambda pair: pair[0])])
            return [(result, notes)]

        ((result, notes),) = self.collect(task, items.partitionBy(1).mapPartitions(run))
        for level, message in notes:
            log.log(level, "%s", message)
        return result

    @contextmanager
    def progress(self, task: str) -> Iterator[None]:
        advance(task)
        done = threading.Event()
        watcher = threading.Thread(target=self._watch, args=(task, done), daemon=True)
        watcher.start()
        try:
            yield
        finally:
            done.set()
            watcher.join()

    def _watch(self, task: str, done: threading.Event) -> None:
        tracker, deadline = self.context.statusTracker(), time.monotonic() + _PATIENCE
        with suppress(Py4JError, OSError):  # the main thread reports a Spark that has died
            while not done.wait(0.5):
                for stage in filter(None, map(tracker.getStageInfo, tracker.getActiveStageIds())):
                    advance(task, stage.numCompletedTasks / max(stage.numTasks, 1))
                    if stage.numActiveTasks or stage.numCompletedTasks:
                        deadline = float("inf")
                if time.monotonic() > deadline:
                    log.warning("Spark has started no task yet. Does the cluster have free cores?")
                    deadline = float("inf")


def _with_frozen_heap[Item](items: Iterable[Item]) -> Iterable[Item]:
    # A worker collects garbage after every task, and would walk all that it has imported.
    gc.freeze()
    return items


@contextmanager
def _recorded_notes() -> Iterator[list[tuple[int, str]]]:
    """Collect log messages, so that an executor can send them back with its result."""
    records: queue.Queue[logging.LogRecord] = queue.Queue()
    notes: list[tuple[int, str]] = []
    log.addHandler(handler := QueueHandler(records))
    log.setLevel(logging.INFO)
    try:
        yield notes
    finally:
        log.removeHandler(handler)
        notes += [(record.levelno, record.getMessage()) for record in records.queue]
