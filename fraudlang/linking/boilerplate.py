"""Find what a site adds to many different texts, such as a footer or its help number."""

from collections import Counter
from collections.abc import Iterable, Sequence

from fraudlang.linking.marks import Marks

SAMPLE = 500  # events
_MANY, _FEWEST = 50, 10
_MOST_IN_COMMON = 0.6  # of a text's runs; beyond that it is a copy, and may be part of a campaign


def boilerplate_in(sample: Sequence[Marks]) -> set[int]:
    """Give the marks that 50 otherwise different events have, or half of a smaller sample."""
    least = min(_MANY, max(_FEWEST, len(sample) / 2))

    def common(events: Iterable[Marks]) -> set[int]:
        counts = Counter(mark for event in events for mark in (*event.runs, *event.of_contacts))
        return {mark for mark, count in counts.items() if count >= least}

    shared = common(sample)
    return common(
        event
        for event in sample
        if len(shared.intersection(event.runs)) <= _MOST_IN_COMMON * len(event.runs)
    )
