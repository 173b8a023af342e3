"""How much recall survives a disguise or a burial, and how many honest texts look disguised.

python -m benchmarks.evasion DATA [sms comments reviews jobs] [--models NAME...]
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

import numpy as np

from benchmarks.disguises import HELD_OUT, KNOWN
from benchmarks.measuring import print_table, read_rows
from benchmarks.text_corpora import Labelled, fit, scratch_store
from fraudlang.io.reading.labels import read_labels
from fraudlang.language.disguise import unmask
from fraudlang.language.disguise.invisible import drop_invisible
from fraudlang.language.disguise.words import GONE
from fraudlang.language.preparing import prepare

_HONEST = ("sms", "comments", "phones", "reviews", "jobs", "letters", "generated", "turkish")


def buried(texts: Sequence[str], legitimate: Sequence[str]) -> list[str]:
    """Put each text at a random place among legitimate ones of at least three times its length."""
    random = np.random.default_rng(0)

    def bury(text: str) -> str:
        padding: list[str] = []
        while sum(map(len, padding)) < 3 * len(text):
            padding.append(legitimate[int(random.integers(len(legitimate)))])
        padding.insert(random.integers(len(padding) + 1), text)
        return " ".join(padding)

    return list(map(bury, texts))


def trials(new: Labelled) -> dict[str, list[str]]:
    frauds, legitimate = new.part(new.fraud).texts, new.part(~new.fraud).texts
    # Markup is left out, or its tags would be disguised too.
    shown, random = [prepare(text).text for text in frauds], Random(0)
    return {
        "frauds": frauds,
        **{
            kind: [disguise(text, random) for text in shown]
            for kind, disguise in (KNOWN | HELD_OUT).items()
        },
        "buried": buried(frauds, legitimate),
        "legitimate": legitimate,
        "long": buried(legitimate, legitimate),
    }


def figures(corpus: Labelled, model: str) -> dict[str, str]:
    """Train on all folds but the last, and attack that one."""
    known, new = corpus.splits()[-1]
    score, threshold = fit(model, known)
    flagged = {kind: np.mean(score(texts) > threshold) for kind, texts in trials(new).items()}
    recall, plain, long = map(flagged.pop, ("frauds", "legitimate", "long"))
    return {
        "frauds": str(new.fraud.sum()),
        "recall": f"{recall:.3f}",
        **{kind: f"{share / recall:.0%}" for kind, share in flagged.items()},
        "false alarms": f"{plain:.1%}",
        "false alarms if long": f"{long:.1%}",
    }


def honest_rows(data: Path) -> Iterator[list[str]]:
    for name in _HONEST:
        rows = read_rows(data / "text" / f"{name}.csv")
        pairs = zip(rows, read_labels([row["label"] for row in rows]), strict=True)
        texts = [prepare(row["text"]).text for row, is_fraud in pairs if not is_fraud]
        visible = (drop_invisible(text)[0].replace(GONE, "") for text in texts)
        changed = sum(unmask(text).text != text for text in visible)
        counted = sum(len(unmask(text).disguises) > 0 for text in texts)
        yield [name, f"{len(texts):,}", str(changed), str(counted)]


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("data", type=Path)
    options.add_argument("corpora", nargs="*", default=["sms", "comments", "reviews", "jobs"])
    options.add_argument("--models", nargs="+", default=["fraudlang"])
    given = options.parse_args()
    print_table(["honest", "texts", "respelt", "counted as disguised"], honest_rows(given.data))
    with scratch_store():
        for model in given.models:
            found = [figures(Labelled.read(given.data, name), model) for name in given.corpora]
            rows = ([kind, *(own[kind] for own in found)] for kind in found[0])
            print_table([model, *given.corpora], rows)
