"""The demo's listings as a cold start: three known frauds, and the rest unlabelled."""

from tests.listings import LABELS, TEXTS

HEADER, QUICK = ("id", "text", "label"), {"without": ["word2vec"]}
FRAUDS = [text for text, label in zip(TEXTS, LABELS, strict=True) if label]
OTHERS = [text for text, label in zip(TEXTS, LABELS, strict=True) if not label]
KNOWN = [(f"k{n}", text, "fraud") for n, text in enumerate(FRAUDS[:3])]
POOL = [(f"f{n}", text, "") for n, text in enumerate(FRAUDS[3:17])]
POOL += [(f"o{n}", text, "") for n, text in enumerate(OTHERS)]
