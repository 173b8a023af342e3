"""From three frauds in a pool with 3% fraud: suggested verdicts against random ones.

python -m benchmarks.cold_start DATA [sms comments] [--seeds N ...]
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.metrics import average_precision_score

import fraudlang
from benchmarks.measuring import print_table, read_rows
from benchmarks.text_corpora import scratch_store

_KNOWN, _SHARE, _ROUNDS, _EACH_ROUND, _RANDOM = 3, 0.03, 10, 10, 1000


def trial(rows: list[dict[str, str]], seed: int, source: str, folder: Path) -> list[object]:
    """One given fold is the test set, and the pool is drawn from the others."""
    random, fold = np.random.default_rng(seed), str(seed % 5 + 1)
    rows = [rows[place] for place in random.permutation(len(rows))]
    test, rest = ([row for row in rows if (row["fold"] == fold) == side] for side in (True, False))
    frauds, others = ([row for row in rest if row["label"] == label] for label in "10")
    pool = [*frauds[_KNOWN:][: round(len(others) * _SHARE / (1 - _SHARE))], *others]
    pool = [pool[place] for place in random.permutation(len(pool))]
    truth, fraud = {row["id"]: row["label"] for row in pool}, [row["label"] == "1" for row in test]

    def first_labelled(count: int, name: str) -> fraudlang.TextModel:
        given = [
            {"id": row["id"], "text": row["text"], "label": row["label"] * (n < _KNOWN + count)}
            for n, row in enumerate([*frauds[:_KNOWN], *pool])
        ]
        return fraudlang.train(given, folder / name, source=f"{source} {name}")

    def measured(model: fraudlang.TextModel) -> list[str]:
        scores = np.nan_to_num(model.score(row["text"] for row in test))
        caught, alarms = (np.mean(scores[np.equal(fraud, s)] > model.threshold) for s in (1, 0))
        return [f"{1 - average_precision_score(fraud, scores):.4f}", f"{caught:.0%}, {alarms:.1%}"]

    cells = measured(model := first_labelled(0, "suggested"))
    for _ in range(_ROUNDS):
        suggested = fraudlang.suggest(model, _EACH_ROUND)
        fraudlang.label([row | {"label": truth[row["id"]]} for row in suggested])
        model = fraudlang.train(None, model, from_store=True)
    found = f"{model.training['fraudulent'] - _KNOWN} of {list(truth.values()).count('1')}"
    return [
        len(pool),
        *cells,
        found,
        *measured(model),
        *measured(first_labelled(_RANDOM, "random")),
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("corpora", nargs="*", default=["sms", "comments"])
    parser.add_argument("--seeds", type=int, nargs="+", default=[5, 6, 7])
    asked = parser.parse_args()
    flags = "recall, false alarms"
    header = ["pool", "error at first", flags, "frauds found", "suggested", flags, "random", flags]
    with scratch_store(), TemporaryDirectory() as folder:
        trials = (
            [own, *trial(read_rows(asked.data / "text" / f"{name}.csv"), seed, own, place)]
            for name in asked.corpora
            for seed in asked.seeds
            for own, place in [(f"{name} {seed}", Path(folder, name, str(seed)))]
        )
        print_table(["corpus, seed", *header], trials)
