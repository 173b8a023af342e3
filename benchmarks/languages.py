"""How many texts a model takes for another language than its own.

python -m benchmarks.languages DATA [--encoder NAME]

With an encoder: how far a model of English reviews carries to those in other languages.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

import fraudlang
from benchmarks.measuring import print_table, read_rows
from fraudlang.language.parsing.parse import Parse
from fraudlang.language.parsing.parser import Parser
from fraudlang.language.preparing import parse_all, prepare
from fraudlang.models.text.corpus import Corpus
from fraudlang.models.text.languages import Languages

type Rows = list[dict[str, str]]
_FOREIGN = ("Chinese", "German", "Spanish", "turkish")
_LONG = 100  # characters


def corpora(data: Path) -> dict[str, Rows]:
    names = ("sms", "comments", "phones", "turkish")
    found = {name: read_rows(data / "text" / f"{name}.csv") for name in names}
    for row in read_rows(data / "text" / "generated.csv"):
        found.setdefault(row["language"], []).append(row)
    return {name: sample(rows, len(rows)) for name, rows in found.items()}


def sample(rows: Rows, count: int) -> Rows:
    return [rows[place] for place in np.random.default_rng(1).permutation(len(rows))[:count]]


def parsed(rows: Rows) -> list[tuple[Parse, bool]]:
    parses = parse_all([prepare(row["text"]).text for row in rows], Parser(), None)
    return [(own, row["label"] == "1") for own, row in zip(parses, rows, strict=True) if own]


def naming(found: dict[str, Rows]) -> None:
    long = {name: [row for row in found[name] if len(row["text"]) > _LONG] for name in found}
    tests = {name: parsed(long[name][-400:]) for name in _FOREIGN}
    table = []
    for name in ("sms", "comments", "phones", "English", "Spanish", "turkish"):
        own = parsed(found[name][: 4000 if name.islower() else 1000])
        parses, fraud = zip(*own[: (half := len(own) // 2)], strict=True)
        languages = Languages.of(Corpus(parses, np.array(fraud), [{}] * half))
        start = time.process_time()
        shares = [np.mean([bool(languages.status(parse)) for parse, _ in own[half:]])]
        each = (time.process_time() - start) / (len(own) - half)
        shares += [np.mean([bool(languages.status(p)) for p, _ in own]) for own in tests.values()]
        learned = " ".join(languages.codes)
        table.append([name, learned, *(f"{s:.2%}" for s in shares), f"{1e6 * each:.0f}"])
    print_table(["trained on", "learned", "its own", *tests, "µs a text"], table)


def carrying(found: dict[str, Rows], encoder: str) -> None:
    training = [row for row in found["English"] if int(row["fold"]) <= 3][:600]
    names = ("English", *_FOREIGN[:3])
    tests = [[row for row in found[name] if int(row["fold"]) > 3][:300] for name in names]
    scorers: dict[str, Callable] = {"length alone": lambda texts: list(map(len, texts))}
    for name, chosen in (("default", None), ("encoder", encoder)):
        classifier = fraudlang.FraudClassifier(encoder=chosen)
        classifier.fit([row["text"] for row in training], [row["label"] for row in training])
        scorers[name] = classifier.model_.score
    table = []
    for name, score in scorers.items():
        areas = (
            roc_auc_score(
                [row["label"] == "1" for row in rows],
                np.nan_to_num(score([row["text"] for row in rows])),
            )
            for rows in tests
        )
        table.append([name, *(f"{area:.3f}" for area in areas)])
    print_table(["ROC AUC", *names], table)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--encoder")
    asked = parser.parse_args()
    if asked.encoder:
        carrying(corpora(asked.data), asked.encoder)
    else:
        naming(corpora(asked.data))
