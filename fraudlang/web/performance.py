"""Lay out how a model did on held-out rows, from what it saved in training."""

from itertools import pairwise

import numpy as np

from fraudlang.arrays import Floats
from fraudlang.evaluation.calibration import probability
from fraudlang.evaluation.metrics import COUNTS, Figures
from fraudlang.evaluation.summary import figure_rows, rescaling_note
from fraudlang.evaluation.thresholds import Decision
from fraudlang.web.items import Json

_CALIBRATION_EDGES = (0.05, 0.2, 0.4, 0.6, 0.8, 0.95)
_LEAST_IN_BIN = 10
_BAND_ERROR = 0.01
_RECALLS = (0.25, 0.5, 0.75, 0.9, 0.95, 0.99)


def performance(decision: Decision, figures: Figures | None, *, calibrated: bool) -> Json:
    found: Json = dict.fromkeys(("figures", "confusion", "rescaling", "curve", "calibration"))
    if figures:
        found["figures"] = figure_rows(figures)[: -len(COUNTS)]
        found["confusion"] = {name: figures[name] for name in COUNTS}
        found["rescaling"] = rescaling_note({"": figures})
    if decision.held_out is not None:
        found["curve"] = _curve(decision)
        found["calibration"] = _calibration(decision) if calibrated else None
        # An older model kept only the weights of its bands.
        found["dots_are_weighted"] = decision.held_out.rows is None and bool(found["rescaling"])
    return found


def no_longer_holds(figures: Figures, decision: Decision) -> bool:
    """Whether the threshold has moved since these figures were measured."""
    now = decision.expectation()
    return any(
        abs((figures[name] or 0) - (now.get(name) or 0)) > _BAND_ERROR
        for name in ("precision", "recall")
    )


def held_out_scores(decision: Decision) -> tuple[Floats, Floats, Floats]:
    """Give each band's mean score, frauds and others, at the model's base rate."""
    assert decision.held_out
    means, frauds, others = decision.held_out[1:4]
    return probability(means + decision.shift), frauds * np.exp(decision.shift), others


def _curve(decision: Decision) -> Json:
    """Give the curve's points: a threshold, and its precision, recall and share to review."""
    curve = decision.curve
    current = [decision.threshold, *map(decision.expectation().get, curve._fields[1:])]
    points = np.column_stack(curve).tolist()
    marked = {int(np.argmax(curve.recall >= recall - 1e-12)) for recall in _RECALLS}
    choices = [points[place] for place in marked if points[place][3] != current[3]]
    choices = sorted([*choices, current], key=lambda point: point[3])
    return {
        "points": points,
        "current": current,
        "choices": choices,
        "labels": [decision.threshold_text(point[0]) for point in choices],
        # Among the held-out rows, which may be later ones with another share than training's.
        "fraud_share": float(curve.precision[-1]),
    }


def _calibration(decision: Decision) -> list[Json]:
    scores, frauds, others = held_out_scores(decision)
    assert decision.held_out
    bins, sizes = np.searchsorted(_CALIBRATION_EDGES, scores), frauds + others
    rows = decision.held_out.rows
    counted = decision.held_out.frauds + others if rows is None else rows
    # A dot of two or three rows shows only luck, so it joins its lower neighbour.
    for place, lower in pairwise(np.unique(bins)[::-1]):
        if counted[bins == place].sum() < _LEAST_IN_BIN:
            bins[bins == place] = lower
    return [
        {
            "score": float(np.average(scores[inside], weights=sizes[inside])),
            "fraud": float(frauds[inside].sum() / sizes[inside].sum()),
            "rows": round(counted[inside].sum()),
        }
        for inside in (bins == place for place in np.unique(bins))
    ]
