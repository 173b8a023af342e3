"""Describe a trained model of any kind, in its card and in notes on a terminal."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from fraudlang.evaluation.summary import (
    chance_warning,
    figure_lines,
    figure_markdown,
    side_by_side_lines,
)
from fraudlang.evaluation.thresholds import Decision
from fraudlang.progress import log


class Description(NamedTuple):
    frauds: int
    legitimate: int
    how_tested: str
    facts: dict[str, Any]  # empty ones are not shown


def problems_of(settings: Mapping[str, Any]) -> list[str]:
    chance = chance_warning(settings["validation"])
    return [*settings["training"].get("problems", ()), *filter(None, [chance])]


def model_card(
    version: str, settings: Mapping[str, Any], decision: Decision, about: Description
) -> str:
    training, figures = settings["training"], settings["validation"]
    facts = {
        "trained": f"{settings['trained_at'][:19]}Z",
        "fraudulent records": f"{about.frauds:,}",
        "legitimate records": f"{about.legitimate:,}",
        **about.facts,
        "seed": str(training["seed"]),
    }
    rows = [f"| {name} | {_escaped(value)} |" for name, value in facts.items() if value]
    compared = _comparison_lines(training)
    sections = [
        f"# {_escaped(version)}",
        f"A fraudlang {settings['kind']} model. A score is a reason to look, not proof of fraud.",
        decision.describe(),
        "\n".join(["| | |", "|---|---|", *rows]),
        "## Held-out results",
        _escaped(about.how_tested),
        figures and figure_markdown(figures),
        figures and f"They are at the threshold that training set. {training.get('decision', '')}",
        *map(_escaped, compared[:1]),
        "\n".join(f"  {line}" for line in compared[1:]),
        "## Problems",
        "\n".join(f"- {_escaped(problem)}" for problem in problems_of(settings)) or "None found.",
        "The folder holds hashes of training words and, for a table, its common categories.\n",
    ]
    return "\n\n".join(filter(None, sections))


def announce(settings: Mapping[str, Any], decision: Decision, about: Description) -> None:
    figures = figure_lines(settings["validation"]) if settings["validation"] else []
    compared = _comparison_lines(settings["training"])
    log.info("%s", "\n".join([decision.describe(), about.how_tested, *figures, *compared]))
    for problem in problems_of(settings):
        log.warning("Warning: %s", problem)


def _comparison_lines(training: Mapping[str, Any]) -> list[str]:
    if not (comparison := training.get("comparison")):
        return []
    if not (figures := comparison["new"]):
        return [f"Not set beside {comparison['model']}: no tested record is new to it."]
    return [
        f"Beside {comparison['model']}, on {figures['rows']:,} records ({figures['frauds']:,} "
        "frauds) that it never saw and that the new model held out:",
        *side_by_side_lines({name: comparison[name] for name in ("old", "new")}),
    ]


def _escaped(text: str) -> str:
    """Escape users' words, so that they cannot become Markdown."""
    return text.translate({ord(mark): f"\\{mark}" for mark in "\\`*[]<>|"})
