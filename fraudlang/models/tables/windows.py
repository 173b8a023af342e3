"""What one entity did before each row.

A window never includes the row's own moment, and sums are taken in whole numbers. So a value is
the same to the last bit however the rows were ordered or cut into files.
"""

from functools import cached_property

import numpy as np

from fraudlang.arrays import Booleans, Floats, Hashes, Integers

DAY = 86_400
BY_REVIEWER = 2  # added to a label that is a reviewer's verdict, which outranks any file's
_AMOUNT_STEP, _LOG_STEP = 1e-4, 1e-6


class Windows:
    """Each public method is a feature's `op`. It gives a value per row, in the order `order`."""

    def __init__(
        self, entities: Hashes, times: Floats, amounts: Floats, labels: Integers, delay_days: float
    ) -> None:
        reviewed, labels = labels >= BY_REVIEWER, labels - BY_REVIEWER * (labels >= BY_REVIEWER)
        self._moments, moment = np.unique(times, return_inverse=True)
        entity = np.unique(entities, return_inverse=True)[1] * (len(self._moments) + 1)
        # Frauds go last within a moment, so that a streak does not depend on the file's order.
        self.order = np.argsort((entity + moment) * 3 + labels + 1, kind="stable")
        self._entity, self._moment = entity[self.order], moment[self.order]
        self._places = self._entity + self._moment
        self._times, self._amounts = times[self.order], amounts[self.order]
        self._labels, self._delay = labels[self.order], delay_days
        self._reviewed = reviewed[self.order]
        self._edges: dict[float, Integers] = {}

    def count(self, days: float) -> Floats:
        return (self._edge(0) - self._edge(days)).astype(float)

    def days_since_last(self, days: float) -> Floats:
        return self._age(self._edge(0) - 1, self._edge(0) > self._edge(days))

    def mean_amount(self, days: float) -> Floats:
        return self._mean(self._amounts, _AMOUNT_STEP, days)

    def amount_to_habit(self, days: float) -> Floats:
        return ratio(self._amounts, self.mean_amount(days))

    def week_to_habit(self, days: float) -> Floats:
        """Divide the last 7 days' mean amount by the mean of the window's earlier days."""
        return ratio(self.mean_amount(7), self._mean(self._amounts, _AMOUNT_STEP, days, 7))

    def amount_to_typical(self, days: float) -> Floats:
        """Divide the amount by the geometric mean, which a few large frauds hardly move."""
        return ratio(1 + np.abs(self._amounts), np.exp(self._mean(self._logs, _LOG_STEP, days)))

    def frauds(self, days: float) -> Floats:
        return self._sum(self._labels == 1, self._delay + days, self._delay).astype(float)

    def fraud_share(self, days: float) -> Floats:
        labelled = self._sum(self._labels >= 0, self._delay + days, self._delay)
        rows = self._edge(self._delay) - self._edge(self._delay + days)
        return ratio(self.frauds(days), np.where(self._has_verdicts(days), rows, labelled))

    def days_since_fraud(self, days: float) -> Floats:
        last = self._last(self._labels == 1)
        return self._age(last, last >= self._edge(self._delay + days))

    def days_since_first_fraud(self, days: float) -> Floats:
        places = np.append(np.flatnonzero(self._labels == 1), len(self._labels))
        first = places[np.searchsorted(places, self._edge(self._delay + days))]
        return self._age(first, first < self._edge(self._delay))

    def fraud_streak(self, days: float) -> Floats:
        """Count the known frauds since the last row that is known to be legitimate."""
        breaks = self._last(self._labels != 1), self._last(self._labels == 0)
        start = np.maximum(
            np.where(self._has_verdicts(days), *breaks) + 1, self._edge(self._delay + days)
        )
        so_far = np.append(0, np.cumsum(self._labels == 1))
        return (so_far[self._edge(self._delay)] - so_far[start]).astype(float)

    @cached_property
    def _logs(self) -> Floats:
        return np.log1p(np.abs(self._amounts))

    def _has_verdicts(self, days: float) -> Booleans:
        """Tell which windows hold a reviewer's verdict. In those, unjudged rows are no fraud."""
        if not self._reviewed.any():
            return self._reviewed
        return self._sum(self._reviewed, self._delay + days, self._delay) > 0

    def _edge(self, days: float) -> Integers:
        """Find the entity's first row that is at most `days` older than each row."""
        if days not in self._edges:
            moment = np.searchsorted(self._moments, self._moments - days * DAY)[self._moment]
            self._edges[days] = np.searchsorted(self._places, self._entity + moment)
        return self._edges[days]

    def _sum(self, whole_numbers: Integers | Booleans, start: float, end: float) -> Integers:
        so_far = np.append(0, np.cumsum(whole_numbers, dtype=np.int64))
        return so_far[self._edge(end)] - so_far[self._edge(start)]

    def _mean(self, values: Floats, step: float, start: float, end: float = 0) -> Floats:
        steps = np.rint(np.clip(np.nan_to_num(values) / step, -1e17, 1e17)).astype(np.int64)
        return ratio(self._sum(steps, start, end) * step, self._sum(~np.isnan(values), start, end))

    def _last(self, marked: Booleans) -> Integers:
        """Find the last marked row whose label is known by each row's time, or -1."""
        latest = np.maximum.accumulate(np.where(marked, np.arange(len(marked)), -1))
        return np.append(-1, latest)[self._edge(self._delay)]

    def _age(self, places: Integers, found: Booleans) -> Floats:
        return np.where(found, (self._times - self._times[places * found]) / DAY, np.nan)


def ratio(above: Floats | Integers, below: Floats | Integers) -> Floats:
    """Divide, giving NaN where the divisor is 0."""
    return above / np.where(below == 0, np.nan, below)
