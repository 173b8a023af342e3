"""Names for the kinds of array that pass between modules."""

import numpy as np
from numpy.typing import NDArray

Booleans = NDArray[np.bool_]
Floats = NDArray[np.floating]
Hashes = NDArray[np.uint64]
Integers = NDArray[np.integer]
