"""Score and store a table of people, then print those to look at first.

python scoring_scripts/score_people.py final_project_dataset.pkl models/enron
"""

import argparse

import fraudlang
from fraudlang.cli.terminal import reporting_to_terminal

if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("file")
    options.add_argument("model")
    options.add_argument("--mail", help="the mailbox, if the model was trained with one")
    options.add_argument("--output", help="a file for every person's score")
    with reporting_to_terminal():
        summary = fraudlang.enron.score(**vars(options.parse_args()))
        fraudlang.export_sql("row_queue", "-", {"source": summary.source})
