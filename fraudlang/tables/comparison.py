"""The result of `compare` as a table, and the choice of what to compare."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from fraudlang.errors import FraudlangError
from fraudlang.evaluation.metrics import COUNTS
from fraudlang.reading.events import as_names
from fraudlang.writing.tables import open_output

Comparison = dict[str, Any]  # ready for JSON: "models", and how they were tested

_BRIEF = {"precision": "precision", "recall": "recall", "f1": "F1"}
_RANKING = {"average_precision": "AP", "roc_auc": "AUC"}


def chosen(option: str, given: str | Sequence[str], known: Sequence[str]) -> Sequence[str]:
    """The names given for an option, or else all that it knows."""
    for name in set(as_names(given)) - set(known):
        raise FraudlangError(f"{option} takes one of {', '.join(known)}, not {name!r}.")
    return list(dict.fromkeys(as_names(given))) or known


def comparison_lines(comparison: Comparison, interval_of: str) -> list[str]:
    """For people, with the interval of the one figure that matters most."""
    models = comparison["models"]
    names = _BRIEF | _RANKING
    header = ["model", *names.values(), f"95% of {names[interval_of]}"]
    top = comparison.get("top")
    header += [*([f"top {top}"] if top else []), "caught", "alarms", "missed", "seconds"]
    rows = [header]
    for name, figures in models.items():
        row = [name, *(_share(figures[key]) for key in names)]
        row.append("-".join(map(_share, figures["intervals"].get(interval_of, ()))))
        row += [_share(figures["precision_at_top"])] if top else []
        rows.append(
            [*row, *(f"{figures[key]:,.0f}" for key in COUNTS[:3]), f"{figures['seconds']:.1f}"]
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows
    ]
    return [comparison["protocol"], "", *lines]


def profile_lines(profile: Mapping[str, Any]) -> list[str]:
    columns = ", ".join(f"{name} ({kind})" for name, kind in profile["columns"].items())
    lines = [f"{profile['rows']:,} rows of {columns}.", ""]
    for column, counts in profile["training_fraud_by"].items():
        width = max(map(len, [column, *counts]))
        lines.append(f"{column:{width}}  training rows     frauds    share")
        for name, own in counts.items():
            rows, frauds = own["rows"], own["frauds"]
            lines.append(f"{name:{width}}  {rows:13,}  {frauds:9,}  {frauds / rows:7.3%}")
        lines.append("")
    return lines


def write_comparison(models: Mapping[str, Any], output: str | Path) -> None:
    keys = [key for key, value in models["default"].items() if not isinstance(value, dict | list)]
    with open_output(output, {"model": str} | dict.fromkeys(keys, float)) as written:
        written.write([name, *map(figures.get, keys)] for name, figures in models.items())


def _share(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"
