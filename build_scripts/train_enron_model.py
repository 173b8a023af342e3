"""Train a model of persons of interest.

    python build_scripts/train_enron_model.py final_project_dataset.pkl models/enron

A recipe to copy and adapt: `fraudlang.enron.train` takes every option of the command.
"""

import argparse

import fraudlang
from fraudlang.cli.terminal import reporting_to_terminal

if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("file")
    options.add_argument("model")
    options.add_argument("--mail", help="a mailbox, or a table of senders and recipients")
    options.add_argument("--no-mail", dest="mail", action="store_const", const=False)
    with reporting_to_terminal():
        fraudlang.enron.train(**vars(options.parse_args()))
