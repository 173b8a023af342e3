"""Correct for verdicts that come mostly from flagged records.

Every labelled row teaches a model's weights. Its calibration, threshold, fraud share and figures
need a fair sample, so there a verdict counts only as far as the verdicts form one.
"""

from typing import NamedTuple

import numpy as np

from fraudlang.arrays import Booleans, Floats, Integers
from fraudlang.evaluation.calibration import log_odds

_BANDS = 3  # of scores on each side of the threshold, since reviewers start with the highest
_LEAST_FAIR = 10  # rows of each class
_MOST_DISCOUNTED = 0.1  # of a class, for periods to be alike
_MOST_SHIFT = 0.3  # in the log-odds of fraud, likewise

NOT_BY_TIME = (
    "The verdicts are unlike the earlier rows, so testing on later periods would miscalibrate the "
    "scores. Folds were used instead, and their figures do not show drift."
)


class Review(NamedTuple):
    """What the model of the day said of the records that reviewers could have judged.

    `scores` and `flagged` have an entry for each row given to training: NaN and False unless its
    label is a reviewer's verdict. The other two are of the scored records that nobody judged,
    and hold no NaN. `weights`, where given, are those of the rows that have no score.
    """

    scores: Floats
    flagged: Booleans
    unjudged_scores: Floats
    unjudged_flagged: Booleans
    weights: Floats | None = None

    def take(self, rows: Integers) -> Review:
        weights = None if self.weights is None else self.weights[rows]
        return self._replace(scores=self.scores[rows], flagged=self.flagged[rows], weights=weights)


class FairSample(NamedTuple):
    weights: Floats  # under which the labelled rows are a fair sample; 0 for one that is no part
    skewed: bool  # whether the verdicts make later periods unlike earlier ones
    problems: list[str]


def fair_sample(fraud: Booleans, review: Review | None) -> FairSample:
    """Weigh labelled rows into a fair sample. `review` is of the same rows as `fraud`."""
    weights: Floats = np.ones(len(fraud))
    if review is None or (review.weights is None and np.isnan(review.scores).all()):
        return FairSample(weights, False, [])
    if review.weights is not None:
        weights = review.weights.copy()
    if (judged := ~np.isnan(review.scores)).any():
        weights[judged] = _verdict_weights(fraud[judged], review.take(np.flatnonzero(judged)))
    classes = {"frauds": fraud, "legitimate rows": ~fraud}
    skewed = any(1 - weights[side].mean() > _MOST_DISCOUNTED for side in classes.values())
    if not judged.all():  # as where the file was rebalanced, and the traffic is not
        skewed |= bool(abs(log_odds(fraud.mean()) - log_odds(fraud[~judged].mean())) > _MOST_SHIFT)
    problems = []
    for name, side in classes.items():
        if (fair := weights[side].sum()) < min(_LEAST_FAIR, side.sum() / 2):
            weights[side] = 1
            problems.append(
                f"Only {fair:.0f} of the {side.sum():,} {name} are a fair sample, so the scores, "
                "threshold and figures are rough. Judge some records picked at random, or train "
                "with a file of them."
            )
    if problems:
        unjudged = review.unjudged_scores
        rate = (fraud.sum() + unjudged.sum()) / (len(fraud) + len(unjudged))
        weights = at_rate(fraud, weights, float(rate))
    return FairSample(weights, skewed, problems)


def pool_weights(fraud: Booleans, picked: Booleans, drawn: Booleans, unjudged: int) -> Floats:
    """Weigh the labels from a pool of unscored rows, of which `unjudged` have none.

    Rows that were `picked` as likely frauds are thinned to the share of the others that was
    `drawn` at random. A row that is neither keeps a weight of 1.
    """
    if drawn.any() and fraud[drawn].mean() > 0.5 and drawn.sum() < unjudged:  # hardly at random
        picked, drawn = picked | drawn, np.zeros_like(drawn)
    if unjudged <= _MOST_DISCOUNTED * np.sum(picked | drawn):
        return np.ones(len(fraud))
    return np.where(picked, drawn.sum() / (drawn.sum() + unjudged), 1)


def draw_missed(
    suspicion: Floats, fraud: Booleans, review: Review, rate: float, seed: int
) -> Booleans:
    """Draw labels for unjudged, unflagged rows, with as many frauds as such rows should hide.

    `suspicion` only ranks them. The chances are the scores of the day, since a later model has
    learned from its own draw, and its errors would add up. `fraud` is of the rows of `review`,
    and `rate` is the share of fraud in all traffic.
    """
    chances = review.unjudged_scores[~review.unjudged_flagged]
    if not (chances.any() and len(suspicion)):
        return np.zeros(len(suspicion), bool)
    passed = ~np.isnan(review.scores) & ~review.flagged
    # Passed rows are no worse than all traffic. Scores that say so must not be handed down.
    trust = min(1, float(rate / chances.mean()))
    chances = trust * chances
    found, foretold = fraud[passed].sum(), trust * review.scores[passed].sum()
    if _are_complaints(fraud[passed], review.scores[passed], int(passed.sum()) + len(chances)):
        factor = max(0, 1 - (found - foretold) / chances.sum())  # these are no longer hidden
    else:
        factor = (found + _LEAST_FAIR) / (foretold + _LEAST_FAIR)
    places = (np.arange(len(suspicion)) + 0.5) / len(suspicion)
    chances = factor * np.sort(chances)[(places * len(chances)).astype(int)]
    # A fraud wherever the running sum passes a whole number, which leaves no luck in the total.
    so_far = np.floor(np.random.default_rng(seed).random() + np.append(0, chances.cumsum()))
    missed = np.empty(len(suspicion), bool)
    missed[np.argsort(suspicion, kind="stable")] = np.diff(so_far) > 0
    return missed


def at_rate(fraud: Booleans, weights: Floats, rate: float | None) -> Floats:
    """Rescale each class's weights so that `rate` of their unchanged sum is fraud."""
    share = np.average(fraud, weights=weights)
    if rate is None or share in (0, 1):
        return weights
    return weights * np.where(fraud, rate / share, (1 - rate) / (1 - share))


def _verdict_weights(fraud: Booleans, review: Review) -> Floats:
    """Thin every band of scores to the share that was judged of the least judged one."""
    scores = np.append(review.scores, review.unjudged_scores)
    flagged = np.append(review.flagged, review.unjudged_flagged).astype(bool)
    if _are_complaints(fraud[~review.flagged], review.scores[~review.flagged], np.sum(~flagged)):
        return np.zeros(len(fraud))
    bands = flagged * _BANDS
    for side in filter(np.any, (flagged, ~flagged)):
        cuts = np.quantile(scores[side], np.arange(1, _BANDS) / _BANDS)
        bands[side] += np.searchsorted(cuts, scores[side])
    bands = np.unique(bands, return_inverse=True)[1]
    shares = np.bincount(bands, np.arange(len(bands)) < len(fraud)) / np.bincount(bands)
    return shares.min() / shares[bands[: len(fraud)]]


def _are_complaints(fraud: Booleans, scores: Floats, unflagged: int) -> bool:
    """Whether these unflagged records were judged because they were fraud, and not at random."""
    foretold = 2 * scores.sum() + 1
    surprising = fraud.sum() > foretold + 2 * np.sqrt(foretold)
    # Where most were judged, picking the frauds cannot even double their share.
    return bool(fraud.all() or (surprising and len(fraud) < unflagged / 2))
