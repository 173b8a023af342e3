"""What is said of a table model: the card saved beside it, and the notes after training."""

from collections.abc import Mapping
from typing import Any

from fraudlang.evaluation.summary import figure_lines, figure_markdown
from fraudlang.evaluation.thresholds import Decision
from fraudlang.progress import log


def model_card(version: str, settings: Mapping[str, Any], decision: Decision) -> str:
    training, validation = settings["training"], settings["validation"]
    figures = figure_markdown(validation) if validation else ""
    features = "\n".join(f"- {feature['name']}" for feature in settings["design"]["features"])
    left_out = "\n".join(f"- {name}: {why}" for name, why in training["left_out"].items())
    return f"""# {version}

A fraudlang {settings["kind"]} model. A score is a reason to look, and no proof of fraud.
{_counts(training)} The seed was {training["seed"]}. {decision.describe()}

## Validation

{training["validation"]}

{figures}

## Features

{features}

## Columns left out

{left_out or "None."}

The folder holds values from the training table. Share it as you would that table.
"""


def announce(version: str, settings: Mapping[str, Any], decision: Decision) -> None:
    training, validation = settings["training"], settings["validation"]
    figures = figure_lines(validation) if validation else []
    lines = [_counts(training), training["validation"], *figures, decision.describe()]
    log.info("\n".join([*lines, f"Saved model {version}."]))


def _counts(training: Mapping[str, Any]) -> str:
    return "Trained on {rows:,} labelled rows, {frauds:,} of them positive.".format(**training)
