"""Score a table of people."""

from pathlib import Path

from fraudlang.io.reading.tables import open_table
from fraudlang.models.enron.model import EnronModel
from fraudlang.models.enron.people import name_column
from fraudlang.models.tables.ids import row_ids
from fraudlang.models.tables.values import find_columns
from fraudlang.steps.delivery import open_delivery
from fraudlang.steps.requests import Storing
from fraudlang.steps.summary import Summary


def score(
    file: str | Path,
    model: str | Path | EnronModel,
    output: str | Path | None = None,
    *,
    source: str | None = None,
    id: str | None = None,
    store: bool = True,
    as_json: bool = False,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Summary:
    """Score and store every row of `file`, and write the scores to `output` ("-" is stdout).

    The arguments are the options of `fraudlang enron score`.
    """
    scorer = model if isinstance(model, EnronModel) else EnronModel.load(model)
    with open_table(file, encoding=encoding, sheet=sheet) as table:
        find_columns(scorer.design, table.columns)
        names = name_column(table.columns, id, scorer.design.roles.id)
        with open_delivery(file, scorer, output, Storing(source) if store else None, as_json) as to:
            for batch, problems in table.marked_batches():
                scores = scorer.score(batch, names, problems)
                to.write(to.keep(batch, row_ids(batch, names, to.summary.rows), scores))
    return to.summary
