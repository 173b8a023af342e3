"""Lay out the result of `compare` for a terminal."""

from collections.abc import Mapping
from typing import Any

from fraudlang.evaluation.metrics import COUNTS
from fraudlang.evaluation.summary import is_rescaled
from fraudlang.models.tables.comparison import Comparison

_BRIEF = {"precision": "precision", "recall": "recall", "f1": "F1"}
_RANKING = {"average_precision": "AP", "roc_auc": "AUC"}


def comparison_lines(comparison: Comparison, interval_of: str) -> list[str]:
    """Lay out a row for each model, with the 95% interval of the figure `interval_of`."""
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
    if any(map(is_rescaled, models.values())):
        lines += ["", "Caught, alarms and missed are rescaled by weights, not numbers of rows."]
    return [comparison["protocol"], "", *lines]


def profile_lines(profile: Mapping[str, Any]) -> list[str]:
    """Describe a table's columns, and its share of fraud in each category."""
    columns = ", ".join(f"{name} ({kind})" for name, kind in profile["columns"].items())
    lines = [f"{profile['rows']:,} rows of {columns}.", ""]
    for column, counts in profile["training_fraud_by"].items():
        width = max(map(len, [column, *counts]))
        lines.append(f"{column:{width}}  training rows     frauds    share")
        for name, count in counts.items():
            rows, frauds = count["rows"], count["frauds"]
            lines.append(f"{name:{width}}  {rows:13,}  {frauds:9,}  {frauds / rows:7.3%}")
        lines.append("")
    return lines


def _share(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"
