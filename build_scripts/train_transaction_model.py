"""Train a model on labelled transactions.

    python build_scripts/train_transaction_model.py past.csv models/cards --entity card

A recipe to copy and adapt: `fraudlang.transactions.train` takes every option of the command.
"""

import argparse

import fraudlang
from fraudlang.cli.terminal import reporting_to_terminal

if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("file")
    options.add_argument("model")
    options.add_argument("--label")
    options.add_argument("--time")
    options.add_argument("--entity", action="append", default=[])
    with reporting_to_terminal():
        fraudlang.transactions.train(**vars(options.parse_args()))
