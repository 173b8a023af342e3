"""Score and store new transactions, then export the review queue. Fit for cron:

    0 6 * * * python scoring_scripts/score_transactions.py new.csv models/cards --queue queue.xlsx

It exits with 1 on failure, and running it again stores nothing twice.
"""

import argparse

import fraudlang
from fraudlang.cli.terminal import reporting_to_terminal

if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("file")
    options.add_argument("model")
    options.add_argument("--output", help="a file for every row's score")
    options.add_argument("--source")
    options.add_argument("--queue", default="-", help="a file for this source's review queue")
    given = options.parse_args()
    with reporting_to_terminal():
        summary = fraudlang.transactions.score(
            given.file, given.model, given.output, source=given.source
        )
        settings = {"source": summary.source, "limit": summary.flagged}
        fraudlang.export_sql("row_queue", given.queue, settings)
