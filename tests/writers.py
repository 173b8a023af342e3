"""Generated writers, each with a few pet words and ways of punctuating, on shared subjects."""

import random
import re

from tests.listings import TEXTS

WORDS = sorted(set(re.findall(r"\b[a-z]{4,}\b", re.sub("<[^>]*>", " ", " ".join(TEXTS)))))
PETS = {
    "ann": ("Honestly,", "whilst", "!!"),
    "bob": ("So yeah", "cuz", "..."),
    "cy": ("Kindly", "upon", " ."),
    "dee": ("Well -", "although", "?"),
    "eve": ("Moreover;", "beneath", "!"),
    "flo": ("OK:", "unless", " :)"),
    "stranger": ("Perhaps", "despite", "."),
}
KNOWN = [name for name in PETS if name != "stranger"]


def words(seed, count=40):
    return " ".join(random.Random(seed).choices(WORDS, k=count)) + "."


def text_by(name, seed, sentences=5):
    chance, (opener, joiner, stop) = random.Random(f"{name}{seed}"), PETS[name]
    return " ".join(
        "{} the {} {} {} {} a {} {}{}".format(
            opener, *chance.choices(WORDS, k=3), joiner, *chance.choices(WORDS, k=2), stop
        )
        for _ in range(sentences)
    )


def known_rows(names=KNOWN, each=10):
    return [(f"{name}{n}", text_by(name, n), name) for name in names for n in range(each)]


def texts(account, writer, first=100, count=3, **more):
    return [
        {"id": f"{account}.{n}", "text": text_by(writer, n), "seller": account, **more}
        for n in range(first, first + count)
    ]
