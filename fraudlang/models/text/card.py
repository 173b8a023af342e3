"""What was found in training a text model, for the terminal and the model card."""

from collections.abc import Mapping
from typing import Any

from fraudlang.evaluation.summary import figure_markdown, side_by_side_lines
from fraudlang.evaluation.thresholds import Decision


def how_tested(settings: Mapping[str, Any]) -> str:
    training, figures = settings["training"], settings["validation"]
    kin = f"{training['near_duplicates']:,} near-duplicates and any shared boilerplate"
    if group := settings["columns"]["group"]:
        kin = f"each {group!r}, {kin}"
    if figures is None:
        return (
            f"Not tested, and not calibrated: with {kin} kept together, there are too few "
            "frauds or legitimate events to hold any out."
        )
    when = "later periods" if training["split"] == "time" else "five folds"
    return (
        f"Tested on {figures['rows']:,} held-out events ({figures['frauds']:,} frauds) in {when}, "
        f"with {kin} kept on one side of each split:"
    )


def how_compared(comparison: Mapping[str, Any]) -> str:
    if not (figures := comparison["new"]):
        return f"Not compared with {comparison['model']}: no tested event is new to it."
    return (
        f"Beside {comparison['model']}, on {figures['rows']:,} events ({figures['frauds']:,} "
        "frauds) that it never saw and that the new model held out:"
    )


def model_card(version: str, settings: Mapping[str, Any], decision: Decision) -> str:
    training, figures, columns = settings["training"], settings["validation"], settings["columns"]
    facts = {
        "method": settings["method"],
        "text columns": ", ".join(map(repr, columns["text"])),
        "feature columns": ", ".join(map(repr, columns["features"])),
        "split by time": columns["time"] and repr(columns["time"]),
        "parser": training["parser"],
        "encoder": settings["encoder"] and settings["encoder"]["name"],
        "Word2Vec vectors": "word2vec" in training["parts"] and training["vectors"],
        "left out": ", ".join(training["without"]),
        "weights of the parts": ", ".join(f"{k} {v:.2f}" for k, v in training["parts"].items()),
        **{f"{k} events": f"{training[k]:,}" for k in ("fraudulent", "legitimate", "unlabelled")},
        "unrelated groups of events": f"{training['groups']:,}",
        "seed": str(training["seed"]),
    }
    rows = [f"| {name} | {_inert(value)} |" for name, value in facts.items() if value]
    results = f"{figure_markdown(figures)}\n\nAs trained: {training['decision']}" if figures else ""
    problems = [f"- {_inert(problem)}" for problem in training["problems"]] or ["None found."]
    sections = [
        f"# {version}",
        "A fraudlang text model. A score is a reason to look at an event, and no proof of fraud.",
        decision.describe(),
        "\n".join(["| | |", "|---|---|", *rows]),
        "## Held-out results",
        _inert(how_tested(settings)),
        results,
        *_comparison(training["comparison"]),
        "## Problems in the data",
        "\n".join(problems),
        "The folder holds words of the training text. Share it as you would that text.\n",
    ]
    return "\n\n".join(filter(None, sections))


def _comparison(comparison: Mapping[str, Any] | None) -> list[str]:
    if not comparison or not comparison["new"]:
        return []
    lines = side_by_side_lines({name: comparison[name] for name in ("old", "new")})
    return [_inert(how_compared(comparison)), "\n".join(f"  {line}" for line in lines)]


def _inert(text: str) -> str:
    """Users' words must not become markup."""
    return text.translate({ord(mark): f"\\{mark}" for mark in "\\`*[]<>|"})
