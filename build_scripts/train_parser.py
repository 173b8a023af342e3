"""Train the built-in parser on a Universal Dependencies treebank.

    python build_scripts/train_parser.py en_ewt-ud-train.conllu.gz

Needs `pip install ".[parser-training]"`. The defaults made the shipped weights.
"""

import argparse
from pathlib import Path

from fraudlang.language.parsing.builtin.engine import SHIPPED_WEIGHTS
from fraudlang.language.parsing.builtin.training.fitting import train_parser
from fraudlang.language.parsing.builtin.training.treebank import read_treebank

if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("treebank", type=Path)
    options.add_argument("--output", type=Path, default=SHIPPED_WEIGHTS)
    options.add_argument("--epochs", type=int, default=90)
    options.add_argument("--seed", type=int, default=0)
    given = options.parse_args()
    treebank = read_treebank(given.treebank)
    train_parser(treebank, given.output, epochs=given.epochs, seed=given.seed, report=print)
