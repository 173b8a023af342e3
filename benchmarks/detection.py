"""How well fraud is found, beside tuned peers on the same folds.

python -m benchmarks.detection DATA [reviews sms jobs columns rare blocks]
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measuring import print_table
from benchmarks.text_corpora import OURS, Labelled, fit, scratch_store, train, with_intervals
from benchmarks.text_peers import PEERS
from fraudlang.evaluation.calibration import weights_at_rate
from fraudlang.evaluation.metrics import average_precision, measure
from fraudlang.models.text.corpus import OPTIONAL_BLOCKS

CORPORA = ("reviews", "sms", "jobs")
_JOB_TEXTS = ("title", "text", "requirements", "benefits")
_RARE = 0.01
_HEADER = ["AP", "ROC AUC", "F1", "error", "mean error of folds", "accuracy", "calibration error"]


def _row(results: list[tuple[np.ndarray, np.ndarray, float]]) -> list[str]:
    """From each fold's labels, scores and threshold."""
    fraud, scores = (np.concatenate([result[k] for result in results]) for k in (0, 1))
    found = measure(fraud, scores, np.concatenate([own > cut for _, own, cut in results]))
    by_fold = np.mean([average_precision(labels, own) for labels, own, _ in results])
    return [
        *with_intervals(found, ("average_precision", "roc_auc", "f1")),
        *(f"{1 - found['average_precision']:.4f}", f"{1 - by_fold:.4f}"),
        *(f"{found['accuracy']:.3f}", f"{found['calibration_error']:.3f}"),
    ]


def quality(corpus: Labelled) -> Iterator[list[str]]:
    for name in (*PEERS, *OURS):
        fits = ((fit(name, known), new) for known, new in corpus.splits())
        yield [name, *_row([(new.fraud, f.score(new.texts), f.threshold) for f, new in fits])]


def columns(jobs: Labelled) -> Iterator[list[str]]:
    others = [name for name in jobs.rows[0] if name not in (*_JOB_TEXTS, "id", "label")]
    for name, features in (("four text columns", []), ("and all others as features", others)):
        results = []
        for known, new in jobs.splits():
            model = train(known, text=_JOB_TEXTS, feature=features)
            texts = ["\n\n".join(map(row.__getitem__, _JOB_TEXTS)) for row in new.rows]
            results.append((new.fraud, model.score(texts, new.rows), model.threshold))
        yield [name, *_row(results)]


def rare(sms: Labelled) -> Iterator[list[str]]:
    """Tested on whole folds, weighted to the low rate."""
    random = np.random.default_rng(0)
    kept = _RARE / (1 - _RARE) * (~sms.fraud).sum() / sms.fraud.sum()
    for name in ("spam thinned to 1%", "all spam, --base-rate 0.01"):
        results = []
        for known, new in sms.splits():
            if "thinned" in name:
                model = train(known.part(~known.fraud | (random.random(len(known.rows)) < kept)))
            else:
                model = train(known, base_rate=_RARE)
            scores = model.score(new.texts)
            results.append((new.fraud, scores, scores > model.threshold))
        fraud, scores, flagged = map(np.concatenate, zip(*results, strict=True))
        found = measure(fraud, scores, flagged, weights=weights_at_rate(fraud, _RARE))
        yield [name, *with_intervals(found, ("precision", "recall", "average_precision"))]


def blocks(corpora: list[Labelled]) -> Iterator[list[str]]:
    """By `train`'s own held-out figures, which take a fifth of the time."""
    trials: list[Any] = [(), *OPTIONAL_BLOCKS, ("triples", "word_tags", "style", "word2vec")]
    for without in trials:
        figures = [train(corpus, without=without).validation or {} for corpus in corpora]
        name = without if isinstance(without, str) else ", ".join(without) or "nothing"
        yield [name, *(f"{1 - found['average_precision']:.4f}" for found in figures)]


def main(data: Path, trials: list[str]) -> None:
    corpora = {name: Labelled.read(data, name) for name in CORPORA}
    for name in trials:
        if name == "columns":
            print_table(["jobs", *_HEADER], columns(corpora["jobs"]))
        elif name == "rare":
            print_table(["sms at 1%", "precision", "recall", "AP"], rare(corpora["sms"]))
        elif name == "blocks":
            print_table(["error without", *CORPORA], blocks(list(corpora.values())))
        else:
            print_table([name, *_HEADER], quality(corpora[name]))


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("data", type=Path)
    options.add_argument("trials", nargs="*", default=[*CORPORA, "columns", "rare", "blocks"])
    given = options.parse_args()
    with scratch_store():
        main(given.data, given.trials)
