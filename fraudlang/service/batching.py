"""Gather the requests that arrive while one batch is being scored into the next."""

import asyncio
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from fraudlang.errors import Unavailable

LONGEST_WAIT = 10  # seconds, for a request's turn
_BATCH_BYTES = 200_000
_GATHERING = 0.004  # seconds


class Overloaded(Unavailable):
    for_caller = "Too many requests are waiting. This one was not stored: send it again shortly."


@dataclass(eq=False, slots=True)
class _Waiting:
    group: Hashable
    request: Any
    size: int
    outcome: asyncio.Future
    timer: asyncio.TimerHandle | None = None


class Lane:
    """A short queue before one thread. `work(group, requests)` gives a result or error for each."""

    def __init__(self, work: Callable[[Any, list[Any]], Sequence[Any]], most_waiting: int) -> None:
        self._work, self._most_waiting = work, most_waiting
        self._waiting: deque[_Waiting] = deque()
        self._thread, self._gathered = ThreadPoolExecutor(1), asyncio.Event()
        self._worker: asyncio.Task | None = None
        self._callers = 1  # who were here at once during the last batch

    async def submit(self, group: Hashable, request: Any, size: int) -> Any:
        """Only requests of one `group` share a batch."""
        if len(self._waiting) >= self._most_waiting:
            raise Overloaded
        loop = asyncio.get_running_loop()
        self._waiting.append(own := _Waiting(group, request, size, loop.create_future()))
        own.timer = loop.call_later(LONGEST_WAIT, self._give_up, own)
        if len(self._waiting) >= self._callers:
            self._gathered.set()
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._drain())
        if isinstance(outcome := await own.outcome, Exception):
            raise outcome
        return outcome

    def close(self) -> None:
        self._thread.shutdown()

    def _give_up(self, own: _Waiting) -> None:
        self._waiting.remove(own)
        _settle(own, Overloaded())

    async def _drain(self) -> None:
        loop = asyncio.get_running_loop()
        while self._waiting:
            if len(self._waiting) < self._callers:
                # Those just answered are about to ask again, and most of a batch's cost is fixed.
                self._gathered.clear()
                timer = loop.call_later(_GATHERING, self._gathered.set)
                await self._gathered.wait()
                timer.cancel()
            if not (batch := self._next_batch()):
                break
            asked = batch[0].group, [own.request for own in batch]
            try:
                outcomes = await loop.run_in_executor(self._thread, self._work, *asked)
            except Exception as error:
                outcomes = [error] * len(batch)
            self._callers = len(batch) + len(self._waiting)
            for own, outcome in zip(batch, outcomes, strict=True):
                _settle(own, outcome)

    def _next_batch(self) -> list[_Waiting]:
        batch: list[_Waiting] = []
        size = 0
        for own in list(self._waiting):
            if size < _BATCH_BYTES and (not batch or own.group == batch[0].group):
                self._waiting.remove(own)
                batch.append(own)
                size += own.size
                if own.timer:
                    own.timer.cancel()
        return batch


def _settle(own: _Waiting, outcome: object) -> None:
    if not own.outcome.done():
        own.outcome.set_result(outcome)
