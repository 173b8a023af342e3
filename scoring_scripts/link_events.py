"""Link new events, then export those that are tied to confirmed fraud. Fit for cron:

    30 6 * * * python scoring_scripts/link_events.py new.csv --known banned.csv --leads leads.xlsx

It exits with 1 on failure, and running it again stores nothing twice.
"""

import argparse

import fraudlang
from fraudlang.cli.terminal import reporting_to_terminal

if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("file")
    options.add_argument("--known", help="a file of texts whose writers are known")
    options.add_argument("--author", help="its column of writers")
    options.add_argument("--source")
    options.add_argument("--leads", default="-", help="a file for the events tied to fraud")
    given = options.parse_args()
    with reporting_to_terminal():
        summary = fraudlang.link(given.file, source=given.source)
        if given.known:
            fraudlang.link(given.file, known=given.known, author=given.author, source=given.source)
        settings = {"source": summary.source, "limit": 3 * summary.rows}  # a row per kind of tie
        fraudlang.export_sql("tied_to_fraud", given.leads, settings)
