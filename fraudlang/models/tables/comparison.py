"""What `compare` is asked for, and what it gives."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from fraudlang.errors import FraudlangError
from fraudlang.io.reading.columns import as_names
from fraudlang.io.writing.tables import open_output

Comparison = dict[str, Any]  # ready for JSON: "models", and how they were tested


def chosen(option: str, given: str | Sequence[str], known: Sequence[str]) -> Sequence[str]:
    """Give the names asked for with an option, or else all that it knows."""
    for name in set(as_names(given)) - set(known):
        raise FraudlangError(f"{option} takes one of {', '.join(known)}, not {name!r}.")
    return list(dict.fromkeys(as_names(given))) or known


def write_comparison(models: Mapping[str, Any], output: str | Path) -> None:
    keys = [key for key, value in models["default"].items() if not isinstance(value, dict | list)]
    with open_output(output, {"model": str} | dict.fromkeys(keys, float)) as written:
        written.write([name, *map(figures.get, keys)] for name, figures in models.items())
