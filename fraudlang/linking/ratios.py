"""From scores to likelihood ratios and verdicts, as the trials bore them out at each length."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fraudlang.arrays import Booleans, Floats, Integers
from fraudlang.evaluation.calibration import fit_calibration
from fraudlang.linking.profiles import CUTS
from fraudlang.linking.trials import Trials

LINKED = "linked"
NONE_OF_THESE = "none of these"
TOO_SHORT = "too short to tell"
TOO_FEW = "too few known texts"
COPIED = "copied"

_FEWEST_WORDS = 12  # counting punctuation
_FEWEST_STRANGERS, _AMPLE_STRANGERS, _FEWEST_OWN = 10, 60, 5
_USUAL_SLOPES = np.array([10.0, 10.0])
_FIRMNESS = 0.01
_LEAST_SLOPE = 0.1
_USUAL_BEND, _BEND_FIRMNESS = np.array([1.0, 0.3]), 3.0
# Higher ratios did not hold up: some stranger nearly always shares a writer's subject.
_LARGEST_RATIO = 100.0
_HOPELESS = 0.03  # share of true links that survive


class Band(NamedTuple):
    """What the trials showed for texts of about one length."""

    words: float
    slopes: Floats  # that blend the clues into one strength
    threshold: float  # of the strength
    knee: float
    bend: Floats  # the log ratio at the knee, and its slopes below and above
    accuracy: float  # the rest are NaN where no writer had a text to spare
    survival: float  # share of known writers' texts that were linked to the right one


@dataclass(frozen=True)
class Scale:
    bands: list[Band]
    largest_ratio: float | None  # that the trials can vouch for; None where they give no ratios
    strangers: int

    @classmethod
    def fit(cls, trials: Trials | None, lengths: Integers, false_links: float) -> Scale | None:
        """None where there are too few trials to tell a stranger by."""
        if trials is None or (strangers := int(trials.by_stranger.sum())) < _FEWEST_STRANGERS:
            return None
        lengths = lengths[trials.rows]
        has_ratios = (~trials.by_stranger).sum() >= _FEWEST_OWN
        bands = []
        for cut, words in enumerate(CUTS):
            # Longer texts are cut to this length, and those a little shorter count whole.
            used = lengths > (words / 2 if cut else 0)
            enough = (used & trials.by_stranger).sum() >= min(_AMPLE_STRANGERS, 0.8 * strangers)
            if enough and (not has_ratios or (used & ~trials.by_stranger).any()):
                typical = float(np.minimum(lengths[used], words).mean())
                bands.append(_fit_band(trials, used, cut, typical, false_links, bool(has_ratios)))
        pairs = trials.stands_for[trials.by_stranger].sum()
        return cls(bands, min(float(pairs), _LARGEST_RATIO) if has_ratios else None, strangers)

    def strengths(self, clues: Floats, lengths: Integers) -> Floats:
        """Texts x writers."""
        slopes = [self._at(lengths, [band.slopes[k] for band in self.bands]) for k in (0, 1)]
        return np.einsum("twk,kt->tw", clues, slopes)

    def ratios(self, strengths: Floats, lengths: Integers) -> Floats:
        if self.largest_ratio is None:
            return np.full(strengths.shape, np.nan)
        past = strengths - self._at(lengths, [band.knee for band in self.bands])[:, None]
        level, below, above = (
            self._at(lengths, [band.bend[k] for band in self.bands])[:, None] for k in range(3)
        )
        limit = np.log(self.largest_ratio)
        return np.exp(np.clip(level + past * np.where(past < 0, below, above), -limit, limit))

    def verdicts(self, best: Floats, ratios: Floats, lengths: Integers) -> list[str]:
        """From the strength and ratio of each text's likeliest writer."""
        passes = best > self._at(lengths, [band.threshold for band in self.bands])
        passes &= ~(ratios <= 1)  # evidence that favours a stranger is never a link
        survivals = np.nan_to_num([band.survival for band in self.bands])
        hopeless = self._at(lengths, survivals) < min(_HOPELESS, survivals.max() / 2)
        short = hopeless | (lengths < _FEWEST_WORDS)
        return np.select([short, passes], [TOO_SHORT, LINKED], NONE_OF_THESE).tolist()

    def _at(self, lengths: Integers, values: Floats | list[float]) -> Floats:
        return np.interp(np.log(lengths), np.log([band.words for band in self.bands]), values)


def _fit_band(
    trials: Trials, used: Booleans, cut: int, words: float, false_links: float, has_ratios: bool
) -> Band:
    strangers, own = used & trials.by_stranger, used & ~trials.by_stranger
    counts = trials.stands_for[strangers]
    right = trials.true_clues[own, cut]
    clues = np.vstack([right, trials.clues[strangers, cut][counts > 0]])
    same = np.arange(len(clues)) < len(right)
    weights = np.append(np.ones(len(right)), counts[counts > 0])
    slopes = _USUAL_SLOPES
    if has_ratios:
        fitted = fit_calibration(clues, same, weights, expected=_USUAL_SLOPES, firmness=_FIRMNESS)
        slopes = np.maximum(fitted.slopes, [_LEAST_SLOPE, 0])
    best = trials.clues[:, cut, 0] @ slopes
    ordered = np.sort(best[strangers])
    threshold = ordered[min(len(ordered), int(np.ceil((len(ordered) + 1) * (1 - false_links)))) - 1]
    if not has_ratios:
        return Band(words, slopes, threshold, 0, np.zeros(3), np.nan, np.nan)
    # Some strangers write much like a known writer, so a straight line overstates strong matches.
    knee = float(np.median(ordered))
    past = clues @ slopes - knee
    sides = np.column_stack([np.minimum(past, 0), np.maximum(past, 0)])
    bend = fit_calibration(sides, same, weights, expected=_USUAL_BEND, firmness=_BEND_FIRMNESS)
    level = bend.intercept - np.log(len(right) / counts.sum())  # odds, less the trials' own
    right_first = trials.right[own, cut]
    survival = (right_first & (best[own] > threshold)).mean()
    curve = np.append(level, bend.slopes)
    return Band(words, slopes, threshold, knee, curve, right_first.mean(), survival)
