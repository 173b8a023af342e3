"""Read what `compare --json` printed."""

import json
import math
from pathlib import Path
from typing import Any

from fraudlang.errors import FraudlangError
from fraudlang.evaluation.metrics import COUNTS, RATES
from fraudlang.web.items import Json, cut

_ADVICE = "Give what `fraudlang enron compare --json` or `transactions compare --json` printed."
_MALFORMED = ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError
_KINDS = {"notes": "enron", "top": "transactions"}  # by a key that only its comparisons have


def read_comparison(file: str | Path, kind: str) -> Json:
    """Read and check a saved comparison, to be shown with a model of this `kind`."""
    try:
        # From bytes, so that the UTF-16 of a PowerShell redirection is understood.
        saved = json.loads(Path(file).expanduser().read_bytes())
        models = [_model(name, figures) for name, figures in saved["models"].items()]
        if not models:
            raise ValueError("no models")
        for other in {_KINDS[key] for key in _KINDS if key in saved} - {kind}:
            raise FraudlangError(
                f"--compare {file} compares models of the kind {other!r}, and this model is of "
                f"the kind {kind!r}. Leave it out, or report on the model that it belongs to."
            )
        return {"protocol": cut(str(saved.get("protocol", "")), 2000), "models": models}
    except FraudlangError:
        raise
    except OSError as error:
        raise FraudlangError(f"Cannot read {file}: {error.strerror}. {_ADVICE}") from error
    except _MALFORMED as error:
        raise FraudlangError(f"--compare {file} holds no comparison. {_ADVICE}") from error


def _model(name: str, figures: dict[str, Any]) -> Json:
    if "average_precision" not in figures:
        raise KeyError("average_precision")
    intervals = figures.get("intervals", {})
    return {
        "name": cut(name, 80),
        "rescaled": figures.get("rescaled") is True,
        **{key: _number(figures.get(key)) for key in (*RATES, *COUNTS)},
        "intervals": {
            key: [_number(low), _number(high)]
            for key, (low, high) in intervals.items()
            if key in RATES
        },
    }


def _number(value: Any) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None
