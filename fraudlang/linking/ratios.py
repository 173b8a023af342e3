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
_HOPELESS = 0.1  # share of true links that survive


class Band(NamedTuple):
    """What the trials showed for texts of about one length."""

    words: float
    slopes: Floats
    intercept: float
    threshold: float  # of the log ratio
    accuracy: float  # the rest are NaN where no writer had a text to spare
    survival: float  # share of known writers' texts that were linked to the right one


@dataclass(frozen=True)
class Scale:
    bands: list[Band]
    largest_ratio: float | None  # that the trials can vouch for; None where they give no ratios
    strangers: int

    @classmethod
    def fit(cls, trials: Trials | None, lengths: Integers, false_links: float) -> "Scale | None":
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
                bands.append(_fit_band(trials, used, cut, typical, false_links, has_ratios))
        pairs = trials.stands_for[trials.by_stranger].sum()
        return cls(bands, float(pairs) if has_ratios else None, strangers)

    def log_ratios(self, clues: Floats, lengths: Integers) -> Floats:
        """Texts x writers."""
        slopes = [self._at(lengths, [band.slopes[k] for band in self.bands]) for k in (0, 1)]
        intercepts = self._at(lengths, [band.intercept for band in self.bands])
        return np.einsum("twk,kt->tw", clues, slopes) + intercepts[:, None]

    def ratios(self, log_ratios: Floats) -> Floats:
        if self.largest_ratio is None:
            return np.full(log_ratios.shape, np.nan)
        limit = np.log(self.largest_ratio)
        return np.exp(np.clip(log_ratios, -limit, limit))

    def verdicts(self, best: Floats, lengths: Integers) -> list[str]:
        """From the log ratio of each text's likeliest writer."""
        passes = best > self._at(lengths, [band.threshold for band in self.bands])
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
    slopes, intercept = _USUAL_SLOPES, 0.0
    if has_ratios:
        counts = trials.stands_for[strangers]
        wrong, right = trials.clues[strangers, cut][counts > 0], trials.true_clues[own, cut]
        same = np.arange(len(right) + len(wrong)) < len(right)
        weights = np.append(np.ones(len(right)), counts[counts > 0])
        slopes, intercept = fit_calibration(
            np.vstack([right, wrong]), same, weights, expected=_USUAL_SLOPES, firmness=_FIRMNESS
        )
        intercept -= np.log(len(right) / counts.sum())  # odds, less the trials' own, are a ratio
    best = trials.clues[:, cut, 0] @ slopes + intercept
    ordered = np.sort(best[strangers])
    threshold = ordered[min(len(ordered), int(np.ceil((len(ordered) + 1) * (1 - false_links)))) - 1]
    if not has_ratios:
        return Band(words, slopes, intercept, threshold, np.nan, np.nan)
    threshold = max(threshold, 0.0)  # evidence that favours a stranger is never a link
    right_first = trials.right[own, cut]
    survival = (right_first & (best[own] > threshold)).mean()
    return Band(words, slopes, intercept, threshold, right_first.mean(), survival)
