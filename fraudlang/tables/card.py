"""What is said of a table model: the card saved beside it, and the notes after training."""

from typing import TYPE_CHECKING

from fraudlang.evaluation.summary import figure_lines, figure_markdown
from fraudlang.progress import log

if TYPE_CHECKING:
    from fraudlang.tables.model import TableModel


def model_card(model: "TableModel") -> str:
    training = model.training
    figures = figure_markdown(model.validation) if model.validation else ""
    features = "\n".join(f"- {feature.name}" for feature in model.design.features)
    left_out = "\n".join(f"- {name}: {why}" for name, why in training["left_out"].items())
    return f"""# {model.version}

A fraudlang model of the kind `{model.kind}`. A score is a reason to look, and no proof of fraud.
{_counts(model)} The seed was {training["seed"]}. {model.decision.describe()}

## Validation

{training["validation"]}

{figures}

## Features

{features}

## Columns left out

{left_out or "None."}

The folder holds values from the training table. Share it as you would that table.
"""


def announce(model: "TableModel") -> None:
    figures = figure_lines(model.validation) if model.validation else []
    lines = [_counts(model), model.training["validation"], *figures, model.decision.describe()]
    log.info("\n".join([*lines, f"Saved model {model.version}."]))


def _counts(model: "TableModel") -> str:
    return "Trained on {rows:,} labelled rows, {frauds:,} of them positive.".format(
        **model.training
    )
