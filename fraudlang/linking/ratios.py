"""Turn scores into likelihood ratios and verdicts, calibrated by trials at each size of account."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fraudlang.arrays import Booleans, Floats, Integers
from fraudlang.evaluation.calibration import fit_calibration
from fraudlang.linking.pooling import Size
from fraudlang.linking.trials import Trials

LINKED = "linked"
NONE_OF_THESE = "none of these"
TOO_SHORT = "too short to tell"
TOO_FEW = "too few known texts"
COPIED = "copied"
FEWEST_WORDS = 12  # counting punctuation

_FEWEST_OWN = 5
_USUAL_SLOPES = np.array([10.0, 10.0, 0.0])
_FIRMNESS = 0.01
_LEAST_SLOPE = 0.1
_USUAL_BEND, _BEND_FIRMNESS = np.array([1.0, 0.3]), 3.0
_PAIRS_PER_RATIO = 4  # a ratio of 100 takes 400 pairs of writers to bear it out
_CLEAR_SHARE = 0.1
_LEAST_CAP = 20
_GROWTH = 0.3  # the power of its length by which a stranger's best score may grow


class Band(NamedTuple):
    """What the trials showed for accounts of about one size."""

    size: Size
    curve: Floats  # the clues' slopes, the bar, the knee, its log ratio, the slopes beside it
    accuracy: float  # these two are NaN where no writer had a text to spare
    survival: float  # share of known writers' accounts that were linked to the right one


@dataclass(frozen=True)
class Scale:
    bands: list[Band]
    largest_ratio: float | None  # that the trials can vouch for; None where they give no ratios
    strangers: int

    @classmethod
    def fit(cls, trials: Iterable[Trials], false_links: float) -> Scale | None:
        """Calibrate on the trials, or give None if there are too few to tell a stranger by."""
        if not (sized := list(trials)):
            return None
        first = sized[0]
        has_ratios = len(first.own_clues) >= _FEWEST_OWN
        bands = [
            _fit_band(band, false_links, has_ratios)
            for band in sized
            if not has_ratios or len(band.own_clues) >= _FEWEST_OWN
        ]
        pairs = len(np.unique(first.hands)) * first.stands_for.sum()
        largest = max(_LEAST_CAP, float(pairs) / _PAIRS_PER_RATIO)
        return cls(bands, largest if has_ratios else None, len(first.hands))

    def weigh(self, clues: Floats, sizes: Size) -> tuple[Floats, Booleans]:
        """Give the ratios for accounts x writers, and whether each passes the bar."""
        curves = self._curves(sizes).T[..., None]
        bar, knee, level, below, above = curves[3:]
        # The trials say nothing of texts far longer than the known ones.
        longest = 2 * max(band.size.words for band in self.bands)
        discount = np.minimum(1, longest / sizes.words[:, None]) ** _GROWTH
        strengths = (np.moveaxis(clues, -1, 0) * curves[:3]).sum(axis=0) * discount
        if self.largest_ratio is None:
            return np.full(strengths.shape, np.nan), strengths > bar
        past, limit = strengths - knee, np.log(self.largest_ratio)
        ratios = np.exp(np.clip(level + past * np.where(past < 0, below, above), -limit, limit))
        return ratios, (strengths > bar) & (ratios > 1)

    def _curves(self, sizes: Size) -> Floats:
        """Interpolate between the bands, by length and then by the number of texts."""
        counts = sorted({band.size.texts for band in self.bands})
        curves = np.zeros((len(sizes.words), len(self.bands[0].curve)))
        for count, unit in zip(counts, np.eye(len(counts)), strict=True):
            bands = [band for band in self.bands if band.size.texts == count]
            lengths = np.log([band.size.words for band in bands])
            share = np.interp(np.log(sizes.texts), np.log(counts), unit)
            for part, values in enumerate(zip(*(band.curve for band in bands), strict=True)):
                curves[:, part] += share * np.interp(np.log(sizes.words), lengths, values)
        return curves


def _fit_band(trials: Trials, false_links: float, has_ratios: bool) -> Band:
    right = trials.own_clues
    clues = np.vstack([right, trials.clues.reshape(-1, len(_USUAL_SLOPES))])
    same = np.arange(len(clues)) < len(right)
    counts = np.tile(trials.stands_for, len(trials.clues))
    weights = np.append(np.ones(len(right)), counts)
    slopes = _USUAL_SLOPES
    if has_ratios:
        fitted = fit_calibration(clues, same, weights, expected=_USUAL_SLOPES, firmness=_FIRMNESS)
        slopes = np.maximum(fitted.slopes, [_LEAST_SLOPE, 0, 0])
    best = trials.clues[:, 0] @ slopes
    bar = _bar(best, trials.hands, false_links)
    if not has_ratios:
        return Band(trials.size, np.array([*slopes, bar, 0, 0, 0, 0]), np.nan, np.nan)
    # Where known writers stand well clear of the strangers, the bar goes halfway between them.
    bar = max(bar, (bar + float(np.quantile(right @ slopes, _CLEAR_SHARE))) / 2)
    # Some strangers write much like a known writer, so a straight line overstates strong matches.
    knee = float(np.median(best))
    past = clues @ slopes - knee
    sides = np.column_stack([np.minimum(past, 0), np.maximum(past, 0)])
    bend = fit_calibration(sides, same, weights, expected=_USUAL_BEND, firmness=_BEND_FIRMNESS)
    level = bend.intercept - np.log(len(right) / counts.sum())  # odds, less the trials' own
    came_first = right[:, 1] > 0
    survival = (came_first & (right @ slopes > bar)).mean()
    curve = np.array([*slopes, bar, knee, level, *bend.slopes])
    return Band(trials.size, curve, came_first.mean(), survival)


def _bar(best: Floats, hands: Integers, false_links: float) -> float:
    """Find the lowest strength that few enough strangers exceed.

    Most false links come from the few writers who resemble another. So the rate is a mean over
    writers, and allows for one more who is as bad as the worst (conformal risk control).
    """
    order = np.argsort(-best, kind="stable")
    hands = np.unique(hands, return_inverse=True)[1]
    texts = np.bincount(hands)
    rates = np.zeros(len(texts))
    for trial in order:
        rates[hands[trial]] += 1 / texts[hands[trial]]
        if (rates.sum() + rates.max()) / (len(rates) + 1) > false_links:
            break
    return float(best[trial])
