"""How much recall survives a disguise or a burial, at each model's own threshold.

python -m benchmarks.evasion DATA [sms letters reviews jobs]
"""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.measuring import print_table
from benchmarks.text_corpora import Labelled, fit, scratch_store
from benchmarks.text_peers import PEERS

_CYRILLIC = dict(zip("aceopxyABCEHKMOPTX", "асеорхуАВСЕНКМОРТХ", strict=True))
_INVISIBLE = "\u200b\u200c\u200d\u2060\u00ad"
_FOLDS = {"sms": 5, "letters": 1, "reviews": 5, "jobs": 5}  # a fold of letters holds 200 frauds


def trials(new: Labelled) -> dict[str, list[str]]:
    random = np.random.default_rng(0)
    frauds, legitimate = new.part(new.fraud).texts, new.part(~new.fraud).texts

    def swap(letter: re.Match[str]) -> str:
        return _CYRILLIC.get(letter[0], letter[0]) if random.random() < 0.5 else letter[0]

    def split(letter: re.Match[str]) -> str:
        return letter[0] + _INVISIBLE[random.integers(len(_INVISIBLE))] * (random.random() < 0.3)

    def bury(text: str) -> str:
        padding: list[str] = []
        while sum(map(len, padding)) < 3 * len(text):
            padding.append(legitimate[random.integers(len(legitimate))])
        padding.insert(random.integers(len(padding) + 1), text)
        return " ".join(padding)

    return {
        "frauds": frauds,
        "look-alikes": [re.sub("[A-Za-z]", swap, text) for text in frauds],
        "invisible": [re.sub("[A-Za-z]", split, text) for text in frauds],
        "buried": list(map(bury, frauds)),
        "legitimate": legitimate,
        "long": list(map(bury, legitimate)),
    }


def rows(corpus: Labelled, folds: int, models: list[str]) -> Iterator[list[str]]:
    splits = [(known, trials(new)) for known, new in corpus.splits()[:folds]]
    for name in models:
        flags: dict[str, list[bool]] = {}
        for known, texts in splits:
            score, threshold = fit(name, known)
            for trial, own in texts.items():
                flags.setdefault(trial, []).extend(score(own) > threshold)
        recall, *attacked, plain, long = map(np.mean, flags.values())
        kept = [f"{share / recall:.0%}" for share in attacked]
        yield [name, f"{recall:.3f}", *kept, f"{plain:.1%}", f"{long:.1%}"]


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("data", type=Path)
    options.add_argument("corpora", nargs="*", default=list(_FOLDS))
    options.add_argument("--models", nargs="+", default=[*PEERS, "fraudlang vote", "fraudlang"])
    given = options.parse_args()
    header = ["recall", "kept: look-alikes", "invisible", "buried", "false alarms", "if long"]
    with scratch_store():
        for name in given.corpora:
            corpus = Labelled.read(given.data, name)
            print_table([name, *header], rows(corpus, _FOLDS[name], given.models))
