"""Train a text model from a labelled corpus.

    python build_scripts/train_text_model.py past.csv models/listings

A recipe to copy and adapt: `fraudlang.train` takes every option of `fraudlang train`.
"""

import argparse

import fraudlang
from fraudlang.cli.terminal import reporting_to_terminal

if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("file")
    options.add_argument("model")
    options.add_argument("--text", action="append", default=[])
    options.add_argument("--label")
    options.add_argument("--fraud", action="append", default=[])
    with reporting_to_terminal():
        fraudlang.train(**vars(options.parse_args()))
