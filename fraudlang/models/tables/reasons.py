"""A row's largest contributions, in words: `amount is 9000 (+2.31); type is transfer (+1.05)`."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fraudlang.arrays import Booleans, Floats, Integers
from fraudlang.models.tables.design import Feature
from fraudlang.models.tables.flag_reasons import MOST_REASONS


def reasons(features: Sequence[Feature], values: Floats, contributions: Floats) -> pa.Array:
    """Word what counts most for or against each row. Flagged ones get `flag_reasons` instead."""
    hundredths = np.rint(contributions * 100).astype(np.int32)
    sizes = np.abs(hundredths)
    rows, pieces = np.arange(len(values)), []
    for rank in range(min(MOST_REASONS, len(features))):
        chosen = sizes.argmax(axis=1)
        counts = sizes[rows, chosen] > 0
        sizes[rows, chosen] = 0
        amounts = pa.array(hundredths[rows, chosen] * counts).dictionary_encode()
        signed = [f" ({n / 100:+.2f})" if n else "" for n in amounts.dictionary.to_pylist()]
        pieces += _facts(features, chosen, values[rows, chosen], counts, "; " if rank else "")
        pieces.append(pa.array(signed, pa.string()).take(amounts.indices))
    return pc.binary_join_element_wise(*pieces, "", null_handling="replace")


def _facts(
    features: Sequence[Feature], chosen: Integers, values: Floats, counts: Booleans, before: str
) -> list[pa.Array]:
    """Give each row's words, and its number where it has one."""
    endings = [("missing", *(feature.words or [""])) for feature in features]
    phrases = [
        f"{before}{feature.name} is {ending}"
        for feature, own in zip(features, endings, strict=True)
        for ending in own
    ]
    starts = np.cumsum([0, *map(len, endings)])
    missing = np.isnan(values)
    numeric = np.array([not feature.words for feature in features])[chosen] & ~missing
    places = starts[chosen] + np.where(numeric | missing, numeric, values + 1).astype(int)
    scales = np.where(np.abs(values) < 1, 10_000, 100)
    numbers = pa.array(np.rint(values * scales) / scales + 0.0, mask=~(numeric & counts))
    numbers = numbers.dictionary_encode()
    return [
        pa.array(phrases).take(pa.array(places, mask=~counts)),
        numbers.dictionary.cast(pa.string()).take(numbers.indices),
    ]
