"""Sum up an account's past for each of its records, and learn what that past is worth."""

from typing import NamedTuple

import numpy as np

from fraudlang.arrays import Booleans, Floats, Integers
from fraudlang.evaluation.calibration import log_odds, probability

# The stored column `account_terms` is in this order.
TERMS = ("frauds", "cleared", "scores", "other_kind", "ties", "trusted")
DEFAULT_WEIGHTS = (1.0, 0.5, 0.5, 1.0, 1.5, 4.0)
UNCALIBRATED_WEIGHTS = (1.0, 0.5, 0.0, 1.0, 1.5, 4.0)  # scores that only rank do not add up
RECENT = 10  # scores of an account that count
_LEARNED = 3  # the first weights; a training file says nothing of the others
_PRIOR_RECORDS = 0.25  # an account is mostly all fraud or all honest, so one verdict says much
_SUREST = 7  # log-odds
_MOST_CREDIT = 4  # of a clean past, so that it cannot hide an account that was taken over
_FIRMNESS = 5
_NO_TIME = 1e15  # later than any time, with room to count rows


class Entries(NamedTuple):
    """Facts about accounts, each of which counts for the records after its time."""

    accounts: Integers
    times: Floats
    values: Floats


class Past(NamedTuple):
    """For each record, what came before it in its account."""

    frauds: Floats
    cleared: Floats
    scored: Floats  # up to `RECENT`
    log_odds: Floats  # the mean of theirs
    other_kind: Floats  # flagged payments for a text, and flagged texts for a payment
    ties: Floats
    standing: Floats  # 1 if it is banned, and -1 if it is trusted

    def take(self, rows: int | slice) -> Past:
        return Past._make(column[rows] for column in self)

    def features(self, fraud_share: float) -> Floats:
        """Build a matrix with a row for each record, and a column for each of `TERMS`."""
        expected = _PRIOR_RECORDS * np.array([fraud_share, 1 - fraud_share])
        lift = np.nan_to_num(self.log_odds - log_odds(fraud_share))
        against = np.log1p(self.frauds / expected[0])
        credit = np.minimum(np.log1p(self.cleared / expected[1]), 2 * against + _MOST_CREDIT)
        columns = [
            against,
            -credit * (self.frauds <= self.cleared),
            # Scores stand in for verdicts, and give way as those come.
            lift * self.scored / (self.scored + 0.5) / (1 + self.frauds + self.cleared),
            np.log1p(self.other_kind),
            np.minimum(self.ties, 1) * (self.standing >= 0),
            np.minimum(self.standing, 0),
        ]
        return np.column_stack(columns)


def in_order(moments: Floats) -> Floats:
    """Fill in missing times, so that those records follow all others in their given order."""
    return np.where(np.isnan(moments), _NO_TIME + np.arange(len(moments)), moments)


def bounded_log_odds(scores: Floats) -> Floats:
    """Convert scores to clipped log-odds, so that no one score decides a whole account."""
    return log_odds(scores).clip(-_SUREST, _SUREST)


def earlier(
    entries: Entries, accounts: Integers, times: Floats, most: int | None = None
) -> tuple[Floats, Floats]:
    """Count and sum, for each record, the last `most` entries of its account before its time."""
    ranks = np.unique(np.append(entries.times, times), return_inverse=True)[1]
    places = np.append(entries.accounts, accounts).astype(np.int64) * (len(ranks) + 1) + ranks
    known, asked = np.split(places, [len(entries.times)])
    order = np.argsort(known, kind="stable")
    ends = np.searchsorted(known[order], asked)
    starts = np.searchsorted(known[order], asked - ranks[len(known) :])
    starts = np.where(accounts < 0, ends, np.maximum(starts, ends - most) if most else starts)
    # In whole numbers, so that a sum does not depend on the other accounts.
    so_far = np.append(0, np.rint(entries.values[order] * 1e6).astype(np.int64).cumsum())
    return (ends - starts).astype(float), (so_far[ends] - so_far[starts]) / 1e6


def past_of(
    accounts: Integers, times: Floats, scores: Entries, labels: Entries, *others: Entries
) -> Past:
    """Gather each record's `Past` from the entries before its time.

    `accounts` is negative for a record with none. `others` follow the order of `Past`.
    """
    scored, total = earlier(scores, accounts, times, RECENT)
    judged, frauds = earlier(labels, accounts, times)
    rest = [earlier(entries, accounts, times)[1] for entries in others]
    mean = total / np.where(scored, scored, np.nan)
    return Past(frauds, judged - frauds, scored, mean, *(rest or np.zeros((3, len(times)))))


def learn_weights(
    accounts: Integers,
    moments: Floats | None,
    fraud: Booleans,
    scores: Floats,
    delay: float,
    row_weights: Floats,
    judged: Booleans | slice = slice(None),
) -> list[float]:
    """Replay labelled records in time order, and fit what their accounts' pasts were worth.

    `scores` are held out, and NaN for a record that was not tested. A label is known `delay`
    seconds after its record, or with no times a twentieth of the file later. Only those that are
    `judged` ever are, as the store would hold them.
    """
    from scipy.optimize import minimize

    times = in_order(np.full(len(fraud), np.nan) if moments is None else moments)
    delay = len(fraud) / 20 if moments is None else delay
    tested = np.flatnonzero(~np.isnan(scores))
    past = past_of(
        accounts[tested],
        times[tested],
        Entries(accounts[tested], times[tested], bounded_log_odds(scores[tested])),
        Entries(accounts[judged], times[judged] + delay, fraud[judged].astype(float)),
    )
    features = past.features(float(np.average(fraud, weights=row_weights)))[:, :_LEARNED]
    odds, outcomes = log_odds(scores[tested]).clip(-30, 30), fraud[tested]
    shares, prior = row_weights[tested], np.array(DEFAULT_WEIGHTS[:_LEARNED])
    shares = shares / np.average(row_weights[fraud])

    def loss(weights: Floats) -> tuple[float, Floats]:
        risks, strayed = odds + features @ weights, weights - prior
        value = shares @ (np.logaddexp(0, risks) - outcomes * risks)
        slopes = shares * (probability(risks) - outcomes) @ features
        return value + _FIRMNESS * strayed @ strayed / 2, slopes + _FIRMNESS * strayed

    best = minimize(loss, prior, jac=True, method="L-BFGS-B", bounds=[(0, None)] * _LEARNED).x
    return [*best.round(4).tolist(), *DEFAULT_WEIGHTS[_LEARNED:]]
