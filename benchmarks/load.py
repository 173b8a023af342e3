"""A load generator: clients that each send a request as soon as their last one is answered."""

import asyncio
import re
import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import uvloop


class Load(NamedTuple):
    per_second: float
    median: float  # milliseconds
    slowest_percentile: float  # the 99th


def send(port: int, secret: str, bodies: Iterator[bytes], clients: int, seconds: float) -> Load:
    """Post `bodies` until they or the `seconds` run out. Any answer but 200 is an error."""
    head = (
        "POST /v1/score?source=site HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: %d\r\n"
        f"Authorization: Bearer {secret}\r\nContent-Type: application/json\r\n\r\n"
    ).encode()
    times, start = [], time.perf_counter()

    async def client() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for body in bodies:
            sent = time.perf_counter()
            writer.write(head % len(body) + body)
            answer = await reader.readuntil(b"\r\n\r\n")
            answer += await reader.readexactly(
                int(re.findall(rb"content-length: (\d+)", answer)[0])
            )
            if not answer.startswith(b"HTTP/1.1 200"):
                raise RuntimeError(answer)
            times.append(time.perf_counter() - sent)
            if sent > start + seconds:
                break
        writer.close()

    async def together() -> None:
        await asyncio.gather(*(client() for _ in range(clients)))

    uvloop.run(together())
    rate = len(times) / (time.perf_counter() - start)
    return Load(rate, *(1000 * np.percentile(times, [50, 99])).tolist())
