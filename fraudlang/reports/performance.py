"""How the model did on held-out rows, from what it saved in training."""

import numpy as np

from fraudlang.arrays import Floats
from fraudlang.evaluation.calibration import probability
from fraudlang.evaluation.metrics import COUNTS, Figures
from fraudlang.evaluation.summary import figure_rows
from fraudlang.evaluation.thresholds import Decision
from fraudlang.reports.items import Json

_CALIBRATION_EDGES = (0.05, 0.2, 0.4, 0.6, 0.8, 0.95)
_RECALLS = (0.25, 0.5, 0.75, 0.9, 0.95, 0.99)


def performance(decision: Decision, figures: Figures | None, *, calibrated: bool) -> Json:
    found: Json = {"figures": None, "confusion": None, "curve": None, "calibration": None}
    if figures:
        found["figures"] = figure_rows(figures)[: -len(COUNTS)]
        found["confusion"] = {name: figures[name] for name in COUNTS}
    if decision.held_out is not None:
        found["curve"] = _curve(decision)
        found["calibration"] = _calibration(decision) if calibrated else None
    return found


def held_out_scores(decision: Decision) -> tuple[Floats, Floats, Floats]:
    """Each band's mean score, frauds and others, at the model's base rate."""
    assert decision.held_out
    _, means, frauds, others = decision.held_out
    return probability(means + decision.shift), frauds * np.exp(decision.shift), others


def _curve(decision: Decision) -> Json:
    """A point is a threshold with its precision, recall and share to review."""
    curve = decision.curve
    current = [decision.threshold, *map(decision.expectation().get, curve._fields[1:])]
    points = np.column_stack(curve).tolist()
    marked = {int(np.argmax(curve.recall >= recall - 1e-12)) for recall in _RECALLS}
    choices = [points[place] for place in marked if points[place][3] != current[3]]
    return {
        "points": points,
        "current": current,
        "choices": sorted([*choices, current], key=lambda point: point[3]),
        "fraud_share": decision.base_rate or decision.fraud_share,
    }


def _calibration(decision: Decision) -> list[Json]:
    scores, frauds, others = held_out_scores(decision)
    bins, sizes = np.searchsorted(_CALIBRATION_EDGES, scores), frauds + others
    assert decision.held_out
    counted = decision.held_out.frauds + others
    return [
        {
            "score": float(np.average(scores[own], weights=sizes[own])),
            "fraud": float(frauds[own].sum() / sizes[own].sum()),
            "rows": round(counted[own].sum()),
        }
        for own in (bins == place for place in np.unique(bins))
    ]
