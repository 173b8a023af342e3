"""Guess the text and label columns from their cells, where no column's name tells."""

from collections.abc import Mapping, Sequence

from fraudlang.io.reading.first_row import is_prose
from fraudlang.io.reading.labels import is_usual_verdict, means_no_verdict

_LABEL_WORDS = {"spam", "ham", "fraud", "scam", "phishing", "legit", "legitimate"}


def likely_column(role: str, rows: Sequence[Mapping[str, str]], *, sure: bool) -> str | None:
    """Find the only column whose cells suit the role. If `sure`, labels must be words."""
    if not rows or role not in ("text", "label"):
        return None
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    if role == "text":
        fitting = [name for name, cells in columns.items() if is_prose(cells)]
    else:
        fitting = [name for name, cells in columns.items() if _are_verdicts(cells, sure)]
    return fitting[0] if len(fitting) == 1 else None


def _are_verdicts(cells: Sequence[str], in_words: bool) -> bool:
    values = {cell.strip().lower() for cell in cells if not means_no_verdict(cell)}
    if in_words and not values & _LABEL_WORDS:
        return False
    return bool(values) and all(map(is_usual_verdict, values))
