"""Figures in words, for the terminal and the model card."""

from fraudlang.evaluation.metrics import COUNTS, Figures

_NAMES = {
    "precision": "precision",
    "recall": "recall",
    "f1": "F1",
    "average_precision": "average precision",
    "roc_auc": "ROC AUC",
    "calibration_error": "calibration error",
    "true_positives": "frauds flagged",
    "false_negatives": "frauds missed",
    "false_positives": "legitimate flagged",
    "true_negatives": "legitimate passed",
}


def figure_rows(figures: Figures) -> list[tuple[str, str, str]]:
    """The name, value and interval of each figure."""
    rows = []
    for key, name in _NAMES.items():
        style = ",.0f" if key in COUNTS else ".3f"
        value = "undefined" if figures[key] is None else format(figures[key], style)
        interval = " to ".join(format(end, style) for end in figures["intervals"].get(key, ()))
        rows.append((name, value, interval))
    return rows


def figure_lines(figures: Figures) -> list[str]:
    rows = [("", "", "95% interval"), *figure_rows(figures)]
    return [f"  {name:19}{value:>10}   {interval}".rstrip() for name, value, interval in rows]


def side_by_side_lines(models: dict[str, Figures]) -> list[str]:
    columns = [
        [name, *(f"{value} ({interval})" if interval else value for _, value, interval in rows)]
        for name, rows in zip(models, map(figure_rows, models.values()), strict=True)
    ]
    return [
        f"  {name:19}{''.join(f'{cell:27}' for cell in cells)}".rstrip()
        for name, *cells in zip(["", *_NAMES.values()], *columns, strict=True)
    ]


def figure_markdown(figures: Figures) -> str:
    rows = [("figure", "value", "95% interval"), ("---",) * 3, *figure_rows(figures)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
