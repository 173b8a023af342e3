"""scikit-learn's logistic regression on sparse rows."""

import threading
from typing import Any

from fraudlang import sparse
from fraudlang.arrays import Booleans, Floats

# The solver has one random generator for the whole process, so fits at once would not repeat.
_one_at_a_time = threading.Lock()


def fit_liblinear(
    matrix: sparse.sparray, fraud: Booleans, weights: Floats | None = None, **settings: Any
) -> tuple[Floats, float]:
    """The weights and the bias."""
    from sklearn.linear_model import LogisticRegression

    rows = matrix.tocsr()
    rows.indices, rows.indptr = sparse.safely_cast_index_arrays(rows)
    regression = LogisticRegression(solver="liblinear", tol=1e-2, max_iter=1000, **settings)
    with _one_at_a_time:
        regression.fit(rows, fraud, weights)
    return regression.coef_[0], float(regression.intercept_[0])
