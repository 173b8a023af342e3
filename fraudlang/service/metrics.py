"""Prometheus metrics. With several workers, each gives the sums of all."""

import os

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

_REGISTRY = CollectorRegistry()
REQUESTS = Counter(
    "fraudlang_requests", "Requests answered.", ["route", "status"], registry=_REGISTRY
)
SECONDS = Histogram(
    "fraudlang_request_seconds", "From a request to its answer.", ["route"], registry=_REGISTRY
)
RECORDS = Counter(
    "fraudlang_records", "Records scored and stored.", ["model", "action"], registry=_REGISTRY
)


def exposition() -> bytes:
    if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
        return generate_latest(_REGISTRY)
    MultiProcessCollector(registry := CollectorRegistry())
    return generate_latest(registry)
