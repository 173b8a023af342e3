"""Deal any number of known writers into panels, so that the work grows only with their number."""

from collections.abc import Iterable, Sequence
from heapq import heappop, heappush
from itertools import groupby
from math import ceil

import numpy as np

from fraudlang.arrays import Floats
from fraudlang.batches import on_all_cores
from fraudlang.linking.panel import Entry, Panel
from fraudlang.linking.profiles import Text, characters_of

PANEL_TEXTS = 2_000  # a panel's fit grows with the cube of its size, and its memory with the square
_WRITER_TEXTS = 60  # a writer with more is spread over panels, so that each has many writers
_BACKGROUND_TEXTS = 500  # that any panel has room for


def fit_panels(
    entries: Sequence[Entry], background: Sequence[Text], topic_masked: bool, seed: int
) -> list[Panel]:
    """Deal the writers out at random, and fill each panel up with background texts."""
    random = np.random.default_rng(seed)
    writers = [list(texts) for _, texts in groupby(_ordered(entries), lambda entry: entry.writer)]
    count = ceil(len(entries) / PANEL_TEXTS)
    dealt: list[list[Entry]] = [[] for _ in range(count)]
    emptiest = [(0, number) for number in range(count)]
    for texts in (writers[writer] for writer in random.permutation(len(writers))):
        chosen = [heappop(emptiest)[1] for _ in range(min(count, ceil(len(texts) / _WRITER_TEXTS)))]
        for part, number in enumerate(chosen):
            dealt[number] += texts[part :: len(chosen)]
            heappush(emptiest, (len(dealt[number]), number))
    for texts in dealt:
        room = max(_BACKGROUND_TEXTS, PANEL_TEXTS - len(texts))
        drawn = random.choice(len(background), min(room, len(background)), replace=False)
        texts += [Entry(-1 - row, -1, background[row]) for row in drawn.tolist()]
    return list(on_all_cores(lambda texts: _fit(_ordered(texts), topic_masked), dealt))


def with_entries(
    panels: Sequence[Panel], entries: Sequence[Entry], background: Sequence[Text], seed: int
) -> list[Panel]:
    """Refit only the panels that get a text: its writer's, or else the smallest."""
    homes = {int(w): number for number, panel in enumerate(panels) for w in panel.writers}
    smallest = int(np.argmin([np.sum(panel.hands >= 0) for panel in panels]))
    added: dict[int, list[Entry]] = {}
    for entry in entries:
        added.setdefault(homes.get(entry.writer, smallest), []).append(entry)
    found = [panel for number, panel in enumerate(panels) if number not in added]
    for number, more in added.items():
        known = [entry for entry in panels[number].entries if entry.writer >= 0]
        found += fit_panels(known + more, background, panels[number].topic_masked, seed)
    return found


def mean_scores(panels: Sequence[Panel], scores: Iterable[Floats]) -> Floats:
    """Join each panel's scores into a column for each writer."""
    seats = np.bincount(np.concatenate([panel.writers for panel in panels])).astype(np.float32)
    total = np.empty(0)
    for panel, part in zip(panels, scores, strict=True):
        if not total.size:
            total = np.zeros((len(part), len(seats)), np.float32)
        total[:, panel.writers] += part
    return total / seats


def _fit(entries: list[Entry], topic_masked: bool) -> Panel:
    """Fit without the background texts that seem to be a known writer's, under another name.

    They would show that writer's habits as ordinary, and raise the bar when they play strangers.
    In a full panel they have little say, and a second fit would double the time of a large store.
    """
    panel = Panel(entries, topic_masked)
    is_full = np.sum(panel.hands >= 0) >= PANEL_TEXTS - _BACKGROUND_TEXTS
    if is_full or not (aliases := set(panel.aliases.tolist())):
        return panel
    return Panel([entry for row, entry in enumerate(entries) if row not in aliases], topic_masked)


def _ordered(entries: Iterable[Entry]) -> list[Entry]:
    """Sort by writer, and so that nothing depends on the order of a file's rows."""
    return sorted(entries, key=lambda entry: (entry.writer, characters_of(entry.text)))
