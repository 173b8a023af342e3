"""Figures in words, for the terminal and the model card."""

from math import isclose
from textwrap import wrap

from fraudlang.evaluation.metrics import CLASSES, COUNTS, Figures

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
_RESCALED = "The counts are rescaled by weights or a base rate, and are not numbers of rows."
# By luck alone, average precision on few frauds often lies somewhat above their share.
_LEAST_LIFT = 1.5


def figure_rows(figures: Figures) -> list[tuple[str, str, str]]:
    """The name, value and interval of each figure."""
    # Older models saved intervals that reach beyond the size of a class.
    most = {key: figures[pair[0]] + figures[pair[1]] for pair in CLASSES for key in pair}
    rows = []
    for key, name in _NAMES.items():
        style = ",.0f" if key in COUNTS else ".3f"
        value = "undefined" if figures[key] is None else format(figures[key], style)
        ends = (min(end, most.get(key, 1)) for end in figures["intervals"].get(key, ()))
        rows.append((name, value, " to ".join(format(end, style) for end in ends)))
    return rows


def figure_lines(figures: Figures) -> list[str]:
    rows = [("", "", "95% interval"), *figure_rows(figures)]
    lines = [f"  {name:19}{value:>10}   {interval}".rstrip() for name, value, interval in rows]
    return lines + _note_lines(rescaling_note({"": figures}))


def side_by_side_lines(models: dict[str, Figures]) -> list[str]:
    columns = [
        [name, *(f"{value} ({interval})" if interval else value for _, value, interval in rows)]
        for name, rows in zip(models, map(figure_rows, models.values()), strict=True)
    ]
    lines = [
        f"  {name:19}{''.join(f'{cell:26} ' for cell in cells)}".rstrip()
        for name, *cells in zip(["", *_NAMES.values()], *columns, strict=True)
    ]
    return lines + _note_lines(rescaling_note(models))


def figure_markdown(figures: Figures) -> str:
    rows = [("figure", "value", "95% interval"), ("---",) * 3, *figure_rows(figures)]
    table = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    return f"{table}\n\n{note}" if (note := rescaling_note({"": figures})) else table


def is_rescaled(figures: Figures) -> bool:
    """Whether the counts differ from numbers of rows. In older figures, their sums tell."""
    frauds, others = (figures[flagged] + figures[passed] for flagged, passed in CLASSES)
    add_up = isclose(frauds, figures["frauds"]) and isclose(frauds + others, figures["rows"])
    return bool(figures.get("rescaled", not add_up))


def rescaling_note(models: dict[str, Figures]) -> str | None:
    """Say that the counts are rescaled, if any are, and give the rows behind them.

    `models` has each model's figures by name. A single model may have the name "".
    """
    if not any(map(is_rescaled, models.values())):
        return None
    sentences = [_RESCALED]
    for name, figures in models.items():
        frauds, others = figures["frauds"], figures["rows"] - figures["frauds"]
        caught, alarms = (
            f"{figures['counted'][key]:,} of " if "counted" in figures else "" for key in COUNTS[:2]
        )
        sentences.append(
            f"Rows {'flagged' if caught else 'tested'}{name and f' ({name})'}: "
            f"{caught}{frauds:,} fraudulent and {alarms}{others:,} legitimate."
        )
    return " ".join(sentences)


def chance_warning(figures: Figures | None) -> str | None:
    """Warn if neither ROC AUC nor average precision is clearly above that of guessing.

    Average precision counts too, since a model may find one kind of fraud and miss the rest.
    """
    if not figures or figures["roc_auc"] is None:
        return None
    share = sum(figures[key] for key in CLASSES[0]) / sum(figures[key] for key in COUNTS)
    for key, chance in (("roc_auc", 0.5), ("average_precision", _LEAST_LIFT * share)):
        if figures["intervals"].get(key, [figures[key]])[0] > chance:
            return None
    interval = " to ".join(f"{end:.3f}" for end in figures["intervals"].get("roc_auc", ()))
    return (
        f"This model did not clearly beat chance on held-out rows: its ROC AUC is "
        f"{figures['roc_auc']:.3f}{interval and f' ({interval})'}, and guessing gives 0.5. "
        "Check the labels and the columns, or train on more rows, before you rely on its flags."
    )


def _note_lines(note: str | None) -> list[str]:
    return [f"  {line}" for line in wrap(note or "", len(_RESCALED))]
