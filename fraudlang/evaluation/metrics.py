"""How good scores are, and how sure we can be of that."""

from typing import Any

import numpy as np

from fraudlang import sparse
from fraudlang.arrays import Booleans, Floats, Integers
from fraudlang.evaluation.calibration import calibration_error

Figures = dict[str, Any]  # ready for JSON; a figure that is undefined is None

RATES = ("precision", "recall", "f1", "accuracy", "average_precision", "roc_auc")
COUNTS = ("true_positives", "false_positives", "false_negatives", "true_negatives")
CLASSES = (("true_positives", "false_negatives"), ("false_positives", "true_negatives"))
_Z = 1.96
_MOST_CELLS = 2_000_000  # of resampled counts held at once


def measure(
    fraud: Booleans,
    scores: Floats,
    flagged: Booleans,
    *,
    weights: Floats | None = None,
    groups: Integers | None = None,
    resamples: int = 500,
    seed: int = 0,
) -> Figures:
    """Every figure, with 95% bootstrap intervals under "intervals".

    Groups are resampled whole, since copies of one fraud are not independent evidence.
    Rows of weight 0 are left out. The four counts are sums of weights: "counted" has them as
    numbers of rows, and "rescaled" says whether the two differ.
    """
    weights = np.ones(len(fraud)) if weights is None else weights
    if not (kept := weights > 0).all():
        fraud, scores, flagged, weights = fraud[kept], scores[kept], flagged[kept], weights[kept]
        groups = None if groups is None else groups[kept]
    cells, cell_count = _cells(fraud, scores, flagged)
    totals = np.bincount(cells, weights, cell_count).astype(float)
    figures: Figures = {"rows": len(fraud), "frauds": int(fraud.sum())}
    figures |= {name: _plain(value[0]) for name, value in _figures(totals[None]).items()}
    are_probabilities = len(scores) and scores.min() >= 0 and scores.max() <= 1
    figures["calibration_error"] = (
        calibration_error(fraud, scores, weights) if are_probabilities else None
    )
    counted = np.bincount(~flagged * 2 + ~fraud, minlength=len(COUNTS))
    figures["rescaled"] = not np.allclose([figures[name] for name in COUNTS], counted, rtol=1e-9)
    figures["counted"] = dict(zip(COUNTS, counted.tolist(), strict=True))
    figures["intervals"] = {}
    if resamples and len(fraud):
        draws = _resampled(cells, totals, weights, groups, resamples, seed)
        units = np.arange(len(fraud)) if groups is None else groups
        cases = (len(np.unique(units[rows])) for rows in (fraud, ~fraud, flagged))
        figures["intervals"] = _intervals(figures, draws, *cases)
    return figures


def average_precision(fraud: Booleans, scores: Floats, weights: Floats | None = None) -> float:
    cells, cell_count = _cells(fraud, scores, np.zeros(len(fraud), bool))
    totals = np.bincount(cells, weights, cell_count).astype(float)
    return float(_figures(totals[None])["average_precision"][0])


def precision_at(top: int, fraud: Booleans, scores: Floats, weights: Floats | None = None) -> float:
    """The share of fraud among the `top` highest scores. Tied rows share the last places."""
    weights = np.ones(len(fraud)) if weights is None else weights
    levels = np.unique(-scores, return_inverse=True)[1]
    seen, found = (
        np.append(0, np.bincount(levels, w).cumsum()) for w in (weights, weights * fraud)
    )
    return float(np.interp(top, seen, found) / min(top, seen[-1]))


def _cells(fraud: Booleans, scores: Floats, flagged: Booleans) -> tuple[Integers, int]:
    """Rows in one cell are alike to every figure: same class, flag, and rank among the frauds."""
    marks = np.unique(-scores[fraud])
    levels = np.searchsorted(marks, -scores, "left") + np.searchsorted(marks, -scores, "right")
    return levels * 4 + fraud * 2 + flagged, (2 * len(marks) + 1) * 4


def _figures(totals: Floats) -> dict[str, Floats]:
    """Each figure for each row of cell totals."""
    cells = totals.reshape(len(totals), -1, 2, 2)
    (cleared, alarms), (missed, caught) = cells.sum(axis=1).transpose(1, 2, 0)
    others, frauds = cells.sum(axis=3).transpose(2, 0, 1)
    frauds_so_far, others_so_far = frauds.cumsum(axis=1), others.cumsum(axis=1)
    precisions = frauds_so_far / np.maximum(frauds_so_far + others_so_far, 1e-300)
    outranked = (frauds * (others_so_far - others / 2)).sum(axis=1)
    with np.errstate(invalid="ignore", divide="ignore"):
        return {
            "precision": caught / (caught + alarms),
            "recall": caught / (caught + missed),
            "f1": 2 * caught / (2 * caught + alarms + missed),
            "accuracy": (caught + cleared) / totals.sum(axis=1),
            "average_precision": (frauds * precisions).sum(axis=1) / (caught + missed),
            "roc_auc": 1 - outranked / ((caught + missed) * (alarms + cleared)),
        } | dict(zip(COUNTS, (caught, alarms, missed, cleared), strict=True))


def _resampled(
    cells: Integers,
    totals: Floats,
    weights: Floats,
    groups: Integers | None,
    resamples: int,
    seed: int,
) -> dict[str, Floats]:
    """A Poisson bootstrap. Without groups, whole cells are drawn at once, whatever their size."""
    random = np.random.default_rng(seed)
    if groups is None:
        # As many equal rows as would vary as much as the cell's rows, whose weights may differ.
        squares = np.bincount(cells, weights**2, len(totals))
        sizes = (totals**2 / np.maximum(squares, 1e-300)).round(6)
        units = sparse.diags_array(totals / np.maximum(sizes, 1)).tocsr()
    else:
        numbers = np.unique(groups, return_inverse=True)[1]
        sizes = np.ones(numbers.max() + 1)
        units = sparse.csr_array((weights, (numbers, cells)), shape=(len(sizes), len(totals)))
    at_once = max(1, _MOST_CELLS // max(units.shape))
    parts = [
        _figures(random.poisson(sizes, (min(at_once, resamples - done), len(sizes))) @ units)
        for done in range(0, resamples, at_once)
    ]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _intervals(
    figures: Figures, draws: dict[str, Floats], frauds: int, others: int, flags: int
) -> dict[str, list[float]]:
    """The interval of each figure. `frauds`, `others` and `flags` count unrelated cases."""
    found = {}
    for name in RATES:
        if figures[name] is not None:
            cases = flags if name == "precision" else frauds
            is_share = name in ("precision", "recall")
            found[name] = _rate_interval(figures[name], draws[name], cases, is_share=is_share)
    # Resampling varies the size of each class, so a count takes its doubt from its share of one.
    for (flagged, passed), cases in zip(CLASSES, (frauds, others), strict=True):
        total = figures[flagged] + figures[passed]
        with np.errstate(invalid="ignore"):
            shares = draws[flagged] / (draws[flagged] + draws[passed])
        ends = _rate_interval(figures[flagged] / total, shares, cases) if total else [0, 0]
        found[flagged] = _span(figures[flagged], *(total * end for end in ends))
        found[passed] = _span(figures[passed], *(total * (1 - end) for end in ends))
    # An alarm that the sample happens to lack is never resampled, and may weigh hundreds of rows.
    caught, alarms, missed, cleared = (figures[name] for name in COUNTS)
    extremes = [[alarms + cleared - end, end, missed, caught] for end in found["false_positives"]]
    extremes += [[cleared, alarms, caught + missed - end, end] for end in found["true_positives"]]
    reached = _figures(np.array(extremes, float))
    for name in found.keys() & {"precision", "f1", "accuracy"}:
        found[name] = _span(*found[name], *reached[name])
    return found


def _rate_interval(
    value: float, draws: Floats, cases: int, *, is_share: bool = True
) -> list[float]:
    """The middle 95% of the draws, and for a share of `cases` at least Wilson's interval."""
    draws = draws[~np.isnan(draws)]
    low, high = np.quantile(draws, [0.025, 0.975]) if draws.size else (value, value)
    # Resampling a handful of cases, or a perfect result, shows too little doubt.
    wider = _wilson(value, cases) if is_share or np.isclose(low, high, rtol=1e-12) else ()
    return _span(value, low, high, *wider)


def _span(*values: float) -> list[float]:
    return [float(np.nanmin(values)), float(np.nanmax(values))]


def _wilson(share: float, cases: int) -> tuple[float, float]:
    centre = share * cases + _Z**2 / 2
    spread = _Z * np.sqrt(max(0, cases * share * (1 - share)) + _Z**2 / 4)
    return max(0, (centre - spread) / (cases + _Z**2)), min(1, (centre + spread) / (cases + _Z**2))


def _plain(value: float) -> float | None:
    if np.isnan(value):
        return None
    return int(value) if value > 1 and value == int(value) else float(value)
