"""Generate rows with PaySim's columns, types and fraud rate. For timing only, never for accuracy.

python -m benchmarks.paysim_rows FILE.csv --rows 6400000
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fraudlang.io.writing.tables import open_output

_TYPES = pa.array(["CASH_OUT", "TRANSFER", "PAYMENT", "CASH_IN", "DEBIT"])
_TYPE_SHARES = [0.352, 0.084, 0.338, 0.22, 0.006]
_TYPICAL_AMOUNTS = np.array([147e3, 487e3, 9.5e3, 143e3, 3e3])
_STEPS, _FRAUD_RATE, _ROWS_AT_ONCE = 743, 0.0013, 200_000
_KINDS = {pa.int64(): int, pa.float64(): float, pa.string(): str}


def paysim_batches(count: int, seed: int = 0) -> Iterator[pa.RecordBatch]:
    """In time order. Honest traffic keeps to the day, and fraud does not."""
    random = np.random.default_rng(seed)
    traffic = np.where(np.arange(1, _STEPS + 1) % 24 >= 9, 1, 0.03)
    steps = np.repeat(np.arange(1, _STEPS + 1), random.multinomial(count, traffic / traffic.sum()))
    for first in range(0, count, _ROWS_AT_ONCE):
        step = steps[first : first + _ROWS_AT_ONCE]
        chance = _FRAUD_RATE * traffic.mean() / traffic[step - 1]
        yield _batch(step, random.random(len(step)) < chance, random)


def write_paysim(path: Path, count: int, seed: int = 0) -> None:
    schema = next(paysim_batches(1)).schema
    with open_output(path, {field.name: _KINDS[field.type] for field in schema}) as output:
        for batch in paysim_batches(count, seed):
            output.write_batch(batch)


def _batch(step: np.ndarray, fraud: np.ndarray, random: np.random.Generator) -> pa.RecordBatch:
    count = len(step)

    def money(typical: np.ndarray | float, spread: float) -> np.ndarray:
        return (typical * random.lognormal(0, spread, count)).round(2)

    def accounts(letters: np.ndarray, among: int) -> pa.Array:
        numbers = pa.array(random.integers(among, size=count) + 10**9).cast(pa.string())
        return pc.binary_join_element_wise(pa.array(letters), numbers, "")

    kind = np.where(fraud, random.integers(2, size=count), random.choice(5, count, p=_TYPE_SHARES))
    amount = np.where(fraud, money(440e3, 1.6).clip(max=1e7), money(_TYPICAL_AMOUNTS[kind], 1))
    held = np.where(fraud, amount, money(5e4, 2) * (random.random(count) < 0.67))
    received = money(5e5, 1.5) * (kind != 2)
    columns = {
        "step": step,
        "type": _TYPES.take(kind),
        "amount": amount,
        "nameOrig": accounts(np.full(count, "C"), 10**9),
        "oldbalanceOrg": held,
        "newbalanceOrig": (held - amount).clip(0).round(2),
        "nameDest": accounts(np.where(kind == 2, "M", "C"), 2 * 10**6),
        "oldbalanceDest": received,
        "newbalanceDest": (received + amount * (kind != 2)).round(2),
        "isFraud": fraud.astype(np.int64),
        "isFlaggedFraud": (fraud & (kind == 1) & (amount == 1e7)).astype(np.int64),
    }
    return pa.record_batch(columns)


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("file", type=Path)
    options.add_argument("--rows", type=int, default=6_400_000)
    given = options.parse_args()
    write_paysim(given.file, given.rows)
