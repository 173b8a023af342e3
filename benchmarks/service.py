"""`fraudlang serve` beside FastAPI with scikit-learn and an insert per request, on one Postgres.

python -m benchmarks.service DATA [--stored 1000000] [--keep DIR] [--requests 100000]
"""

import argparse
import json
import os
import random
import tempfile
import time
import uuid
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import joblib
import pandas as pd
import psutil

import fraudlang
from benchmarks import service_peer
from benchmarks.filling import fill
from benchmarks.load import Load, send
from benchmarks.measuring import print_table, running

KINDS = {
    "messages": ("text/sms.csv", "label"),
    "adverts": ("text/jobs.csv", "label"),
    "transactions": ("transactions/paysim-sample.csv", "isFraud"),
}
WORKERS, CLIENTS, SECONDS, RULES = 2, 16, 8, 100


def examples(data: Path, kind: str) -> pd.DataFrame:
    file, label = KINDS[kind]
    rows = pd.read_csv(data / file, keep_default_na=False)
    columns = ["text"] if "text" in rows else ["step", "type", "amount"]
    return rows[[*columns, label]].assign(id=range(len(rows)))


def bodies(rows: pd.DataFrame, label: str) -> Iterator[bytes]:
    """Real records, each with a new id. Two words of a text are replaced, so that none repeats."""
    records = rows.drop(columns=label).to_dict("records")
    words = " ".join(rows.get("text", [])).split()
    while True:
        record = random.choice(records) | {"id": uuid.uuid4().hex}
        if words:
            own = record["text"].split() or [""]
            for place in random.choices(range(len(own)), k=2):
                own[place] = random.choice(words)
            record["text"] = f"{' '.join(own)} {random.choice(words)}"
        yield json.dumps(record).encode()


def measure(port: int, secret: str, requests: Iterator[bytes]) -> tuple[Load, Load]:
    send(port, secret, islice(requests, 50), 1, 60)  # until the workers are up
    time.sleep(2)
    send(port, secret, requests, CLIENTS, 2)
    return send(port, secret, requests, CLIENTS, SECONDS), send(port, secret, requests, 1, SECONDS)


def row(
    workspace: fraudlang.Workspace, secret: str, data: Path, home: Path, kind: str
) -> list[str]:
    rows, label = examples(data, kind), KINDS[kind][1]
    if not (folder := home / kind).exists():
        own = {"kind": "text" if "text" in rows else "transactions", "source": f"past {kind}"}
        workspace.train(rows, folder, label=label, **own)
    joblib.dump(service_peer.train(rows, label), peer := home / "peer.joblib")
    with running(["fraudlang", "serve", f"--model={folder}"], WORKERS) as (port, _):
        many, one = measure(port, secret, bodies(rows, label))
    arguments = ["uvicorn", "--factory", "benchmarks.service_peer:app", "--log-level=error"]
    variables = {"PEER_MODEL": str(peer), "PEER_DATABASE": workspace.store.url}
    with running(arguments, WORKERS, **variables, OMP_NUM_THREADS="1") as (port, _):
        peer_many, peer_one = measure(port, secret, bodies(rows, label))
    rates = many.per_second, peer_many.per_second
    latencies = (f"{own.median:.1f}, {own.slowest_percentile:.1f}" for own in (one, peer_one))
    return [kind, *(f"{rate:,.0f}" for rate in rates), f"{rates[0] / rates[1]:.2f}", *latencies]


def memory(secret: str, data: Path, home: Path, count: int) -> Iterator[list[str]]:
    requests = bodies(examples(data, "messages"), "label")
    with running(["fraudlang", "serve", f"--model={home / 'messages'}"], 1) as (port, pid):
        for fifth in range(1, 6):
            send(port, secret, islice(requests, count // 5), 4 * CLIENTS, 3600)
            yield [f"{fifth * count // 5:,}", f"{psutil.Process(pid).memory_info().rss / 1e6:.0f}"]


def main(data: Path, home: Path, stored: int, kinds: list[str], requests: int) -> None:
    os.environ |= {"FRAUDLANG_HOME": str(home), "FRAUDLANG_DATABASE_URL": ""}
    with fraudlang.Workspace() as workspace:
        fill(workspace, data, home, stored)
        if not workspace.list_rules():
            for number in range(RULES // 2):
                workspace.add_rule(f"p{number}", "review", phrase=f"wire {number} dollars")
                workspace.add_rule(f"t{number}", "block", triple=f"obj pay*|wire fee{number}")
        workspace.sql(
            "create table if not exists public.peer_scores "
            "(id text primary key, record jsonb, score float8)",
            write=True,
        )
        secret = workspace.add_user(uuid.uuid4().hex, "app")
        header = ["", "requests a second", "peer's", "ratio", "median and p99, ms", "peer's"]
        print_table(header, (row(workspace, secret, data, home, kind) for kind in kinds))
        if requests:
            print_table(["requests", "MB"], memory(secret, data, home, requests))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--stored", type=int, default=1_000_000)
    parser.add_argument("--keep", type=Path, help="a folder to keep the filled store in")
    parser.add_argument("--kinds", nargs="*", choices=KINDS, default=list(KINDS))
    parser.add_argument("--requests", type=int, default=100_000, help="to watch memory over")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        home = (given.keep or Path(scratch)).absolute() / str(given.stored)
        main(given.data, home, given.stored, given.kinds, given.requests)
