"""A row's largest contributions, in words: `amount is 9000 (+2.31); type is transfer (+1.05)`."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fraudlang.arrays import Booleans, Floats
from fraudlang.tables.design import Feature

_MOST_REASONS = 3


def reasons(
    features: Sequence[Feature], values: Floats, contributions: Floats, flagged: Booleans
) -> pa.Array:
    """For a flagged row, what speaks most against it; for any other, what counts most."""
    hundredths = np.rint(contributions * 100).astype(np.int64)
    sizes = np.where(flagged[:, None], hundredths, np.abs(hundredths))
    names = pa.array([f"{feature.name} is " for feature in features])
    rows, pieces = np.arange(len(values)), []
    for rank in range(min(_MOST_REASONS, len(features))):
        chosen = sizes.argmax(axis=1)
        amounts = pa.array(hundredths[rows, chosen], mask=sizes[rows, chosen] <= 0)
        amounts = amounts.dictionary_encode()
        sizes[rows, chosen] = 0
        signed = [f" ({amount / 100:+.2f})" for amount in amounts.dictionary.to_pylist()]
        piece = pc.binary_join_element_wise(
            "; " if rank else "",
            names.take(chosen),
            _shown(features, chosen, values[rows, chosen]),
            pa.array(signed, pa.string()).take(amounts.indices),
            "",
        )
        pieces.append(piece)
    return pc.binary_join_element_wise(*pieces, "", null_handling="replace")


def _shown(features: Sequence[Feature], chosen: np.ndarray, values: Floats) -> pa.Array:
    counts = np.array([len(feature.words) for feature in features])
    words = ["missing", *(word for feature in features for word in feature.words)]
    numeric = (counts[chosen] == 0) & ~np.isnan(values)
    numbers = values[numeric]
    rounded = np.where(np.abs(numbers) < 1, numbers.round(4), numbers.round(2)) + 0.0
    distinct = pa.array(rounded).dictionary_encode()
    places = np.nan_to_num((counts.cumsum() - counts + 1)[chosen] + np.where(numeric, 0, values))
    places[numeric] = len(words) + distinct.indices.to_numpy()
    texts = pa.concat_arrays([pa.array(words), distinct.dictionary.cast(pa.string())])
    return texts.take(places.astype(np.int64))
