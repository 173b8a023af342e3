"""Distil the shipped word-piece vectors from a sentence encoder on the Hugging Face hub.

    python build_scripts/distil_word_vectors.py

Needs `pip install ".[distillation]"`. The defaults made the shipped vectors.
"""

import argparse
from pathlib import Path

from fraudlang.language.pretrained.distillation import distil
from fraudlang.language.pretrained.word_pieces import SHIPPED_VECTORS

if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--teacher", default="sentence-transformers/all-mpnet-base-v2")
    options.add_argument("--output", type=Path, default=SHIPPED_VECTORS)
    given = options.parse_args()
    distil(given.teacher, given.output)
